"""The compiled operations that vLLM's CPU worker calls, under their own names."""

import torch


def spans(index, starts):
    starts = starts.tolist()
    return [(i, r, starts[i], starts[i + 1]) for i, r in enumerate(index.tolist())]


def init_cpu_memory_env(nodes):
    pass


def gather_block_table_cpu(table, out, index, num_blocks, rows):
    for i, r in enumerate(index.tolist()):
        out[i, : num_blocks[r]] = table[r, : num_blocks[r]]


def compute_slot_mapping_cpu(table, slots, index, starts, positions, block, enabled, pad):
    slots.fill_(pad)
    for _, r, a, b in spans(index, starts):
        if enabled and r >= 0:
            slots[a:b] = table[r, positions[a:b] // block].long() * block + positions[a:b] % block


def prepare_prefill_inputs_cpu(ids, ahead, index, starts, tokens, prefill, computed):
    for _, r, a, b in spans(index, starts):
        if (done := int(computed[r])) < prefill[r]:
            ids[a:b] = tokens[r, done : done + b - a]


def get_prompt_logprobs_token_ids_cpu(count, starts, index, computed, tokens):
    return torch.cat(
        [tokens[r, computed[r] + 1 :][: b - a] for _, r, a, b in spans(index, starts)]
    ).long()


def prepare_pos_seq_lens_cpu(index, starts, computed, positions, lengths):
    lengths.zero_()
    for i, r, a, b in spans(index, starts):
        lengths[i] = computed[r] + b - a
        positions[a:b] = torch.arange(b - a) + computed[r]


def combine_sampled_and_draft_tokens_cpu(ids, index, last, starts, lengths, prefill, *_):
    ends = starts[1 : len(index) + 1].long() - 1
    decoding = lengths[: len(index)] > prefill[index]
    ids[ends[decoding]] = last.view(-1)[index[decoding]].int()
    return ends


def post_update_cpu(
    index, computed, last, counts, sampled, num_sampled, rejected, starts, tokens, total
):
    for i, r in enumerate(index.tolist()):
        if r < 0:
            continue
        for token in sampled[i, : num_sampled[i]].tolist():
            last[r] = tokens[r, total[r]] = token
            total[r] += 1
            if counts is not None:
                counts[r, token] += 1
        computed[r] += (0 if starts is None else starts[i + 1] - starts[i]) - rejected[i]


def gumbel_sample_cpu(logits, index, temperature, seeds, positions, apply_temperature, *_):
    out = logits.argmax(-1)
    for i, r in enumerate(index.tolist()):
        if t := float(temperature[r]):
            rng = torch.Generator().manual_seed(hash((int(seeds[r]), int(positions[i]))))
            weights = (logits[i].float() / (t if apply_temperature else 1)).softmax(-1)
            out[i] = torch.multinomial(weights, 1, generator=rng)[0]
    return out


def cpu_attn_reshape_and_cache(key, value, keys, values, slots, *_, **__):
    kept, block = (slots >= 0).nonzero()[:, 0], keys.shape[2]
    keys[slots[kept] // block, :, slots[kept] % block] = key[kept]
    values[slots[kept] // block, :, slots[kept] % block] = value[kept]


def cpu_attention_with_kv_cache(
    *,
    query,
    key_cache,
    value_cache,
    output,
    query_start_loc,
    seq_lens,
    scale,
    sliding_window,
    block_table,
    softcap,
    s_aux,
    **_,
):
    assert not softcap and s_aux is None
    starts, block = query_start_loc.tolist(), key_cache.shape[2]
    for i, (a, b) in enumerate(zip(starts, starts[1:], strict=False)):
        n = int(seq_lens[i])
        blocks = block_table[i, : -(-n // block)].long()
        k, v = (
            c[blocks].transpose(0, 1).flatten(1, 2)[None, :, :n] for c in (key_cache, value_cache)
        )
        age = torch.arange(n - (b - a), n)[:, None] - torch.arange(n)
        mask = (age >= 0) & (age < (sliding_window if sliding_window > 0 else n))
        output[a:b] = torch.nn.functional.scaled_dot_product_attention(
            query[a:b].transpose(0, 1)[None], k, v, mask, scale=scale, enable_gqa=True
        )[0].transpose(0, 1)


def prepack_moe_weight(weight, out, isa):
    out.copy_(weight)


def cpu_fused_moe(out, x, w13, w2, bias13, bias2, weights, ids, skip_weights, activation, isa):
    assert activation == "silu" and bias13 is None and bias2 is None and not skip_weights
    total = torch.zeros_like(x)
    for expert in ids.unique().tolist():
        rows, slots = (ids == expert).nonzero(as_tuple=True)
        gate, up = (x[rows] @ w13[expert].T).chunk(2, -1)
        y = (torch.nn.functional.silu(gate) * up) @ w2[expert].T
        total.index_add_(0, rows, y * weights[rows, slots, None].to(y.dtype))
    out.copy_(total)
