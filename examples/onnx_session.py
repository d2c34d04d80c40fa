"""An ONNX session as a function. It needs onnxruntime, and classifies as custom_head.py does."""

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from scipy.special import softmax
from transformers import AutoTokenizer

ENCODER, TOPICS = "Xenova/all-MiniLM-L6-v2", ["sport", "cooking"]

tokenizer = AutoTokenizer.from_pretrained(ENCODER)
session = InferenceSession(hf_hub_download(ENCODER, "onnx/model.onnx"))


def mean_states(texts: list[str]) -> np.ndarray:
    inputs = dict(tokenizer(texts, padding=True, return_tensors="np"))
    mask = inputs["attention_mask"][..., None]
    return (session.run(None, inputs)[0] * mask).sum(axis=1) / mask.sum(axis=1)


def predict(texts: list[str]) -> np.ndarray:
    return softmax(mean_states(texts) @ mean_states(TOPICS).T / 2, axis=1)
