"""Fits a line with DistributedDataParallel, to points from the task `data`."""

import http.client
import json
import os
import subprocess
import time

import torch


class Data:
    address = ""

    def points(self, seed: str) -> torch.Tensor:
        for _ in range(100):
            if not self.address:
                name = f"data-0.{os.environ['SKYPILOT_JOBGROUP_NAME']}"
                self.address = subprocess.check_output(
                    ["rlrun", "resolve", name], text=True
                ).strip()
            try:
                link = http.client.HTTPConnection(self.address, timeout=10)
                link.request("GET", f"/{seed}")
                return torch.tensor(json.load(link.getresponse()))
            except (OSError, ValueError, http.client.HTTPException):
                # It is starting, or has died and comes back with another port.
                self.address = ""
                time.sleep(0.2)
        raise SystemExit("the data server does not answer")


torch.distributed.init_process_group("gloo")
rank = torch.distributed.get_rank()
line = torch.nn.Linear(1, 1)
model = torch.nn.parallel.DistributedDataParallel(line)
data = Data()
for step in range(int(os.environ["STEPS"])):
    x, y = data.points(f"{step}/{rank}").split(1, dim=1)
    torch.nn.functional.mse_loss(model(x), y).backward()
    for weight in line.parameters():
        weight.data -= 0.4 * weight.grad
    line.zero_grad()
    if step % 10 == 0:
        print(f"step {step}, process {os.getpid()}, data from {data.address}")
print(f"y = {line.weight.item():.1f}x + {line.bias.item():.1f}")
torch.distributed.destroy_process_group()
