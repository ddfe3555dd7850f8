"""Take two steps of TRL's supervised trainer and two of its GRPO trainer, on a data set as it is.

Usage: python trl_steps.py train.jsonl [MODEL]
"""

import sys
from tempfile import TemporaryDirectory

from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import bandit_core

MODEL = sys.argv[2] if sys.argv[2:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
rows = load_dataset("json", data_files=sys.argv[1], split="train")

with TemporaryDirectory() as folder:
    briefly = {"max_steps": 2, "per_device_train_batch_size": 2, "logging_steps": 1}
    settings = {"output_dir": folder, "use_cpu": True, "save_strategy": "no", **briefly}
    SFTTrainer(MODEL, SFTConfig(**settings), train_dataset=rows).train()
    grpo = GRPOConfig(num_generations=2, max_completion_length=96, **settings)
    GRPOTrainer(MODEL, bandit_core.reward, grpo, train_dataset=rows).train()
