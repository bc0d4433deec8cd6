#include "rl/tasks/prompt_table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "base/hash.hpp"
#include "rl/json.hpp"

namespace rlrun::rl {
namespace {

std::vector<Message> messages_of_record(const json::value& list) {
  std::vector<Message> messages;
  for (const json::value& each : list.as_array()) {
    messages.push_back({json::value_to<std::string>(each.at(0)),
                        json::value_to<std::string>(each.at(1)),
                        json::value_to<std::string>(each.at(2))});
  }
  return messages;
}

class RecordFile {
 public:
  explicit RecordFile(Fd file) : file_(std::move(file)) {
    std::size_t offset = 0;
    for (std::string block; read_more(file_.get(), block);
         offset += std::exchange(block, {}).size()) {
      for (std::size_t at = 0; (at = block.find('\n', at)) != std::string::npos;) {
        starts_.push_back(offset + ++at);
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  [[nodiscard]] Prompt read(std::size_t row) const {
    std::string line(starts_.at(row + 1) - starts_[row], '\0');
    check(pread(file_.get(), line.data(), line.size(), static_cast<off_t>(starts_[row])),
          "cannot read the copy of the prompts in TMPDIR");
    json::monotonic_resource memory(2 * line.size() + 1024);
    const json::value record = json::parse(line, &memory);
    const auto text = [&](std::size_t field) {
      return json::value_to<std::string>(record.at(field));
    };
    return {.text = text(0),
            .answer = text(1),
            .messages = messages_of_record(record.at(2)),
            .completion = messages_of_record(record.at(3)),
            .template_arguments = text(4),
            .columns = text(5)};
  }

 private:
  Fd file_;
  std::vector<std::size_t> starts_{0};  ///< Of each line, and of the end.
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
  // Stored runs have this sum, so a field that is empty must add nothing to it.
  Checksum sum;
  const auto add_pair = [&](const char* mark, const std::string& first, const std::string& second) {
    sum.add(fmt::format("{}{} {} {}{}", mark, first.size(), second.size(), first, second));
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
