#include "rl/data/prompt_table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/hash.hpp"

namespace rlrun::rl {
namespace {

constexpr char kRecordEnd = '\xfe';
constexpr char kFieldEnd = '\xff';

Prompt parse_record(std::string_view rest) {
  bool has_more = true;
  const auto next = [&] {
    std::string field(rest.substr(0, rest.find(kFieldEnd)));
    has_more = field.size() < rest.size();
    rest.remove_prefix(field.size() + (has_more ? 1 : 0));
    return field;
  };
  Prompt prompt{.text = next(), .answer = next(), .template_arguments = next(), .columns = next()};
  const std::size_t count = std::stoul(next());
  while (has_more) {
    auto& list = prompt.messages.size() < count ? prompt.messages : prompt.completion;
    list.push_back({next(), next(), next()});
  }
  if (!prompt.messages.empty()) prompt.text = prompt.messages.back().content;
  return prompt;
}

class RecordFile {
 public:
  explicit RecordFile(Fd file) : file_(std::move(file)) {
    std::string block(std::size_t{1} << 20U, '\0');
    for (std::size_t offset = 0; fill(block, offset); offset += block.size()) {
      for (std::size_t at = 0; (at = block.find(kRecordEnd, at)) != std::string::npos;) {
        starts_.push_back(offset + ++at);
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  [[nodiscard]] Prompt read(std::size_t row) const {
    std::string record(starts_.at(row + 1) - starts_[row] - 1, '\0');
    fill(record, starts_[row]);
    return parse_record(record);
  }

 private:
  /// Fills `bytes` from the file at `offset`, and shrinks `bytes` if the file ends first. Returns
  /// false if nothing was read.
  bool fill(std::string& bytes, std::size_t offset) const {  // NOLINT(*-nodiscard)
    bytes.resize(check(pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                       "cannot read the copy of the prompts in TMPDIR"));
    return !bytes.empty();
  }

  Fd file_;
  /// The file offset of each record, followed by the offset at which the last record ends.
  std::vector<std::size_t> starts_{0};
};

}  // namespace

PromptTable::PromptTable(std::vector<Prompt> prompts)
    : size_(prompts.size()),
      read_([all = std::make_shared<const std::vector<Prompt>>(std::move(prompts))](
                std::size_t row) { return all->at(row); }) {}

PromptTable::PromptTable(Fd file, std::function<void(Prompt&)> adjust) {
  const auto records = std::make_shared<const RecordFile>(std::move(file));
  size_ = records->size();
  read_ = [records, adjust = std::move(adjust)](std::size_t row) {
    Prompt prompt = records->read(row);
    adjust(prompt);
    return prompt;
  };
}

PromptTable PromptTable::select(std::vector<std::size_t> rows) const {
  PromptTable part;
  part.size_ = rows.size();
  part.read_ = [read = read_, chosen = std::make_shared<const std::vector<std::size_t>>(std::move(
                                  rows))](std::size_t row) { return read(chosen->at(row)); };
  return part;
}

std::vector<Prompt> PromptTable::to_vector() const {
  std::vector<Prompt> all;
  all.reserve(size_);
  while (all.size() < size_) all.push_back(read_(all.size()));
  return all;
}

std::string PromptTable::fingerprint() const {
  // Hash optional fields only when they are not empty, so that the checksum of a dataset without
  // them stays the same. Existing checkpoints store this checksum, and resuming a run checks it.
  Checksum sum;
  const auto add_pair = [&](const char* mark, const std::string& first, const std::string& second) {
    sum.add(fmt::format("{}{} {} ", mark, first.size(), second.size()));
    sum.add(first);
    sum.add(second);
  };
  const auto add_messages = [&](const char* mark, const std::vector<Message>& messages) {
    for (const auto& [role, content, fields] : messages) {
      add_pair(mark, role, content);
      if (!fields.empty()) add_pair("f", fields, "");
    }
  };
  for (std::size_t row = 0; row < size_; ++row) {
    const Prompt prompt = read_(row);
    add_pair("", prompt.text, prompt.answer);
    add_messages("m", prompt.messages);
    add_messages("c", prompt.completion);
    if (!prompt.template_arguments.empty() || !prompt.columns.empty()) {
      add_pair("o", prompt.template_arguments, prompt.columns);
    }
  }
  return std::move(sum).finish();
}

}  // namespace rlrun::rl
