"""An encoder with a head of its own, which compares a text's mean state with one for each topic."""

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, logging

ENCODER, TOPICS = "sentence-transformers/all-MiniLM-L6-v2", ["sport", "cooking"]

logging.disable_progress_bar()


class Topics(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(ENCODER)
        names = AutoTokenizer.from_pretrained(ENCODER)(TOPICS, padding=True, return_tensors="pt")
        self.head = nn.Linear(self.encoder.config.hidden_size, len(TOPICS), bias=False)
        with torch.no_grad():
            self.head.weight.copy_(self.mean_state(names["input_ids"], names["attention_mask"]) / 2)

    def mean_state(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.encoder(ids, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.head(self.mean_state(input_ids, attention_mask))


model = Topics()
