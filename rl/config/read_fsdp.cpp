#include "rl/config/read_fsdp.hpp"

namespace rlrun::rl {

void read_fsdp(Settings& settings, FsdpConfig& fsdp) {
  const std::string table = "trainer.model.";
  const std::vector<std::string> kernels{"auto",
                                         "eager",
                                         "sdpa",
                                         "flex_attention",
                                         "flash_attention_2",
                                         "flash_attention_3",
                                         "flash_attention_4"};
  // transformers would take any other name for a repository on the hub, and run its code.
  std::size_t choice = 0;
  settings.read(table + "attn", choice, kernels);
  fsdp.attention = kernels[choice];
  settings.read(table + "ac.freq", fsdp.checkpoint_every, 0, 1024);
  settings.read(table + "ac_offloading", fsdp.offload_activations);
  settings.read(table + "optim_cpu_offload", fsdp.offload_optimizer);
  settings.read(table + "fsdp_cpu_offload", fsdp.offload_weights);
  settings.read(table + "compile", fsdp.compile);
  settings.read(table + "dp_replicate", fsdp.replicas, 1, 65536);
  settings.read(table + "fused_lm_head_chunk_size", fsdp.logits_chunk, 1, 1 << 20);
  settings.read(table + "lora.rank", fsdp.lora.rank, 0, 4096);
  settings.read(table + "lora.alpha", fsdp.lora.alpha, 1e-6, 1e6);
  settings.read(table + "lora.target_modules", fsdp.lora.target_modules);
}

}  // namespace rlrun::rl
