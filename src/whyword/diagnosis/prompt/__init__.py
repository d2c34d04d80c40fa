"""Deletes each instruction of a model's prompts in turn, to find those that help, hurt or do nothing."""
