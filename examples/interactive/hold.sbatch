#!/bin/bash
#SBATCH --nodes=3 --no-kill --time=8:00:00
exec rlrun --symmetric --name day -- sleep infinity
