from bandit_core.cli import main

main(prog_name="llm-bandit")
