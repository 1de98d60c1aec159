"""Sentence embeddings from MiniLM, on this machine, with the optional `embeddings` extra."""

from __future__ import annotations

import importlib
import os
from array import array
from typing import Any

from tokenmizer_lsp.base.errors import UserError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_MAX_TOKENS = 256


class Embedder:
    """Downloads the model, 23 MB, unless it is in the Hugging Face cache already."""

    def __init__(self) -> None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        try:
            hub, runtime, tokenizers = map(
                importlib.import_module, ("huggingface_hub", "onnxruntime", "tokenizers")
            )
        except ImportError as error:
            raise UserError(
                f"semanticCache needs {error.name}: install `tokenmizer-lsp[embeddings]`"
            ) from None
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(_file(hub, _TOKENIZER))
            self._session = runtime.InferenceSession(
                _file(hub, _WEIGHTS), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:
            raise UserError(f"{REPOSITORY} could not be loaded: {type(error).__name__}") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def __call__(self, text: str) -> array[float] | None:
        """A unit vector, or None for a text that the model cannot take in whole."""
        encoded = self._tokenizer.encode(text)
        if len(encoded.ids) > _MAX_TOKENS or "[UNK]" in encoded.tokens:
            return None
        inputs = {
            "input_ids": [encoded.ids],
            "attention_mask": [encoded.attention_mask],
            "token_type_ids": [encoded.type_ids],
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return array("f", mean / (mean @ mean) ** 0.5)


def _file(hub: Any, name: str) -> str:
    cached = hub.try_to_load_from_cache(REPOSITORY, name)
    return cached if isinstance(cached, str) else str(hub.hf_hub_download(REPOSITORY, name))
