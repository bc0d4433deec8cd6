#include "rl/orchestrator/run_state.hpp"

#include <fmt/format.h>

namespace rlrun::rl {
namespace {

constexpr int kRollbacksWithReplay = 3;

PromptSets prompts_for(Dataset data, const DataSettings& settings) {
  const bool is_given = !data.training.empty() || !data.held_out.empty();
  return is_given ? prompts_of(std::move(data), settings) : load_prompts(settings);
}

std::vector<PromptLoader::Share> shares_of(const Config& config, const PromptSets& data) {
  std::vector<PromptLoader::Share> shares;
  for (std::size_t index = 0; index < config.source_count(); ++index) {
    const SourceConfig source = config.source(index);
    if (source.interval == 0) shares.push_back({data.of(index).training, source.task.ratio});
  }
  return shares;
}

}  // namespace

Run::State::State(const Session& given, ResolvedConfig resolved, Dataset dataset)
    : session(given),
      settings(std::move(resolved)),
      data(prompts_for(std::move(dataset), DataSettings::of(config))),
      loader(shares_of(config, data), config.seed) {}

std::optional<Checkpoint> Run::State::go_back(const FileSummer& summer) {
  record = {};
  held.reset();
  surplus.clear();
  evaluated_weights.reset();
  background_save.abandon();
  std::optional<Checkpoint> checkpoint = checkpoint_manager.go_back(summer);
  const long earlier = checkpoint ? checkpoint->manifest.step : 0;
  const bool is_planned = std::exchange(grows, false) && earlier == step;
  if (lineage++ > 0 && !is_planned) {
    folder->announce("rollback", fmt::format("going back from step {} to the checkpoint of step {}",
                                             step.load(), earlier));
  }
  step = saved_step = earlier;
  // A batch may itself be what kills the trainers, so a run that is stuck samples anew.
  replay.rewind(earlier, /*is_trusted=*/checkpoint && rollbacks_in_vain < kRollbacksWithReplay);
  loader.restore(checkpoint ? checkpoint->manifest.data : DataPosition{});
  is_culled = trial && trial->was_stopped_at(earlier);
  return checkpoint;
}

std::optional<Manifest> Run::State::prepare_checkpoint(long done, const Group<Trainer>& trainers,
                                                       bool is_urgent) {
  if (is_sharded) {
    stop_deadline->set_writing(is_urgent);
    background_save.start(checkpoint_manager.prepare(done, loader.position(), {}),
                          checkpoint_manager.shards_of(done), trainers);
    return is_urgent ? background_save.finish(trainers, true) : std::nullopt;
  }
  const std::vector<TrainerState> parts = get(trainers.call_all<&Trainer::save>());
  stop_deadline->set_writing(true);
  return checkpoint_manager.prepare(done, loader.position(), parts);
}

void Run::State::commit_checkpoint(const Manifest& manifest) {
  checkpoint_manager.commit(manifest);
  saved_step = manifest.step;
  stop_deadline->set_writing(false);
}

void Run::State::commit_earlier_save(const Group<Trainer>& trainers, bool waits) {
  stop_deadline->set_writing(waits);
  if (const auto manifest = background_save.finish(trainers, waits)) commit_checkpoint(*manifest);
  stop_deadline->set_writing(false);
}

std::vector<Episode> Run::State::answer(const Group<Trainer>& trainers, long done,
                                        const std::vector<Prompt>& prompts) {
  if (!is_sharded) return answers_of_trainers(trainers, prompts);
  if (!engines) engines = greedy_engine(config, assets);
  return sync_wait(engines->answer_all(prompts, publisher.publish(trainers, done, lineage), 0));
}

void Run::State::export_final(const Group<Trainer>& trainers) {
  if (step != config.max_steps || !checkpoint_manager.awaits_final()) return;
  stop_deadline->set_writing(true);
  export_model(trainers, assets.model, checkpoint_manager.final_folder(), /*is_final=*/true);
}

bool Run::State::is_complete() const {
  return step == config.max_steps && !checkpoint_manager.awaits_final();
}

int Run::State::give_up_stopping() const {
  folder->announce("stop", fmt::format("stopped in step {}, which does not end in time; the same "
                                       "command resumes the run from step {}",
                                       step + 1, saved_step.load()));
  return step == saved_step ? 0 : 1;
}

std::unique_ptr<Evaluation> Run::State::evaluate(const Group<Trainer>& trainers, long done,
                                                 bool is_decisive) {
  evaluated_weights.reset();
  const bool is_due = is_decisive || done % config.eval_interval == 0;
  if (is_due && data.overlap > 0)
    record.metrics["eval_overlap"] = static_cast<double>(data.overlap);
  if (is_due && is_supervised && !data.held_out.empty()) {
    record.metrics.merge(evaluator.supervised_loss(trainers));
    record.end_phase("eval");
  }
  const auto publish = [&] {
    if (!evaluated_weights) evaluated_weights = publisher.publish(trainers, done, lineage);
    return *evaluated_weights;
  };
  const auto greedy = [&](const auto& prompts) { return answer(trainers, done, prompts); };
  auto [evaluation, is_sampled] = evaluator.due_at(done, is_decisive, {greedy, publish});
  if (!evaluation) return nullptr;
  const bool waits = !is_sampled || is_decisive || done == 0;
  if (waits) record.metrics.merge(evaluation->finish(!is_decisive));
  record.end_phase("eval");
  return waits ? nullptr : std::move(evaluation);
}

void Run::State::start_held_evaluation() {
  if (held) held->evaluation->start();
}

void Run::State::release_held_step() {
  if (!held) return;
  if (held->evaluation) {
    held->metrics.merge(held->evaluation->finish(/*may_be_stopped=*/true));
    record.end_phase("eval");
  }
  const HeldStep own = *std::exchange(held, std::nullopt);
  stop_deadline->set_writing(own.manifest.has_value());
  folder->add_metrics(own.step, own.metrics);
  session.log(Progress::line_for(own.step, own.metrics));
  progress.show(own.step, own.metrics);
  usage.note(own.is_saved);
  if (own.manifest) commit_checkpoint(*own.manifest);
}

std::int64_t Run::State::slots() {
  const InferenceConfig& inference = config.inference;
  if (inference.backend != Backend::built_in) return inference.dp * inference.max_sequences;
  if (!rollouts) rollouts = find_group(assets.name_prefix + "rollout");
  const std::int64_t engines =
      rollouts ? static_cast<std::int64_t>(rollouts->size()) : config.roles.rollout.replicas;
  return engines * inference.max_sequences;
}

void Run::State::record_idle_times() {
  const auto waited = record.metrics.find("time_sample");
  const bool has_sampled = waited != record.metrics.end();
  const IdleTimes lap = idle_meter.lap(has_sampled ? waited->second : 0);
  if (!has_sampled) return;
  record.metrics["idle_trainers"] = lap.trainers;
  record.metrics["idle_engines"] = lap.engines;
  if (record.slot_seconds > 0) {
    const double share = record.slot_seconds / static_cast<double>(slots()) / lap.all;
    record.metrics["slots_in_use"] = share;
    // The first step counts too, since some of the later steps' episodes ran in its time.
    slot_use.busy += share * lap.all;
    slot_use.all += lap.all;
  }
  // A start or a replay says nothing about the usual balance.
  if (record.metrics.contains("time_restore") || record.metrics.contains("replayed") || step == 0)
    return;
  for (const auto part :
       {&IdleTimes::all, &IdleTimes::trainers, &IdleTimes::engines, &IdleTimes::scoring})
    idle.*part += lap.*part;
}

void Run::State::complete_step(const Group<Trainer>& trainers, long done) {
  release_held_step();
  const bool last = done == config.max_steps;
  const bool is_judged = trial && (last || trial->has_rung_at(done));
  std::unique_ptr<Evaluation> later = evaluate(trainers, done, last || is_judged);
  is_culled = is_judged && !trial->goes_on(done, last, record.metrics);
  const bool stopping = is_culled || (!last && session.stop_requested());
  const bool is_due = last || stopping || done % config.ckpt.interval == 0;
  commit_earlier_save(trainers, is_due);
  std::optional<Manifest> manifest;
  if (is_due) {
    const bool is_urgent = last || stopping || done == 0;
    grows = !is_urgent && trainer_group.decide_to_grow();
    manifest = prepare_checkpoint(done, trainers, is_urgent || grows);
    record.end_phase("checkpoint");
  }
  record_idle_times();
  step = done;
  held = {done, std::exchange(record, {}).metrics, is_due, std::move(manifest), std::move(later)};
  stop_deadline->set_writing(false);
  if (!held->evaluation || stopping || grows) release_held_step();
  stop_deadline->note_lap();
  if (done > furthest_step) rollbacks_in_vain = 0;
  furthest_step = std::max(furthest_step, done);
  export_final(trainers);
  if (last || stopping) finish();
  if (grows) throw Growth("the trainers are replaced with more");
}

void Run::State::allow_fewer_trainers(const Group<Trainer>& hired, RunAssets own_assets) {
  const RoleConfig& role = config.roles.trainer;
  if (config.min_trainers == 0 || trial || role.cpus + role.gpus == 0) return;
  trainer_group.make_elastic(
      {config, std::move(own_assets), places.options_for("trainer"), hired},
      [this, gpus = role.gpus](std::size_t was, std::size_t is) {
        usage.add_gpus((static_cast<double>(is) - static_cast<double>(was)) * gpus);
        folder->announce("resize", fmt::format("going on with {} trainers, not {}", is, was));
      });
}

void Run::State::finish() {
  stop_deadline.reset();
  surplus.clear();
  if (idle.all > 0)
    Progress::say(advice_for(idle, slot_use.all > 0 ? slot_use.busy / slot_use.all : 0));
  if (is_complete()) {
    checkpoint_manager.write_final();
  } else if (is_culled) {
    folder->announce("stop",
                     fmt::format("the search stopped this trial after step {}", step.load()));
  } else {
    folder->announce("stop", fmt::format("stopped after step {} of {}, with a checkpoint; the "
                                         "same command resumes the run",
                                         step.load(), config.max_steps));
  }
  finished = true;
}

}  // namespace rlrun::rl
