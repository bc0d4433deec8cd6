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
  std::vector<std::string>& targets = fsdp.lora.target_modules;
  settings.read(table + "lora.target_modules", targets);
  if (targets == std::vector<std::string>{"all-linear"}) targets.clear();  // peft's word for that
  for (const std::string& name : targets) {
    if (name == "experts")
      settings.reject(table + "lora.target_modules", "has 'experts', which rlrun cannot adapt");
    if (name.empty() || name.find_first_of(", ") != std::string::npos)
      settings.reject(table + "lora.target_modules",
                      R"(must be a list such as ["q_proj", "v_proj"])");
  }
}

}  // namespace rlrun::rl
