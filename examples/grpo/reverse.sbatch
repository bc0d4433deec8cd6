#!/bin/bash
#SBATCH --nodes=3 --no-kill --open-mode=append
exec rlrun --symmetric -- rlrun train examples/grpo/reverse.toml
