#!/bin/bash
#SBATCH --nodes=3 --no-kill
exec rlrun --symmetric -- rlrun train examples/grpo/reverse.toml
