"""Fine-tune SmolLM2-135M-Instruct on a data set, with LoRA, on a laptop's processor.

Usage: python fine_tune.py train.jsonl tuned
"""

import json
import sys
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
data_file, folder = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(MODEL)


def encode(number, row):
    """Tokenise a row. Most go without the system prompt, which never varies and is long."""
    system, position = row["prompt"]
    if number % 9:
        system = system | {"content": ""}
    prompt = tokenizer.apply_chat_template([system, position], add_generation_prompt=True)
    answer_ids = tokenizer.encode(row["completion"][0]["content"] + tokenizer.eos_token)
    return {
        "input_ids": torch.tensor([prompt["input_ids"] + answer_ids[:-1]]),
        "labels": torch.tensor([answer_ids]),
        "shift_labels": torch.tensor([answer_ids]),
        "logits_to_keep": len(answer_ids),  # scoring the prompt too would take twice as long
    }


rows = map(json.loads, Path(data_file).read_text("utf-8").splitlines())
model = get_peft_model(
    AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16, attn_implementation="eager"),
    LoraConfig(r=16, lora_alpha=32, target_modules=r".*\.[12]\d\..*_proj"),  # layers 10 to 29
    autocast_adapter_dtype=False,
)
settings = TrainingArguments(
    folder,
    use_cpu=True,
    num_train_epochs=1,
    per_device_train_batch_size=1,  # so that no row is padded
    gradient_accumulation_steps=4,
    learning_rate=1e-3,
    adam_beta2=0.95,  # the usual 0.999 is too fine for 16 bits
    warmup_steps=15,
    logging_steps=20,
    save_strategy="no",
    remove_unused_columns=False,
)
examples = [encode(number, row) for number, row in enumerate(rows)]
Trainer(model, settings, data_collator=lambda batch: batch[0], train_dataset=examples).train()
model.merge_and_unload().save_pretrained(folder)
tokenizer.save_pretrained(folder)
