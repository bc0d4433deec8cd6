#include "rl/model/array_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <functional>

#include "base/hash.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rlrun::rl {
namespace {

FileSum pass_pieces(std::string_view header, const Buckets& array,
                    const std::function<void(std::string_view)>& use) {
  Checksum sum;
  std::size_t bytes = 0;
  const auto pass = [&](std::string_view piece) {
    use(piece);
    sum.add(piece);
    bytes += piece.size();
  };
  pass(header);
  for (const Ref<Buffer>& bucket : array) pass(text_of(bucket.get().bytes()));
  return {bytes, std::move(sum).finish()};
}

/// Reads a file sequentially, and computes the checksum of what it reads.
class SummingReader {
 public:
  explicit SummingReader(const std::filesystem::path& path)
      : what_("cannot read " + path.string()),
        file_(check(open(path.c_str(), O_RDONLY | O_CLOEXEC), what_)) {
    struct stat status{};
    check(fstat(file_.get(), &status), what_);
    size_ = left_ = status.st_size;
  }

  [[nodiscard]] std::size_t left() const { return left_; }

  /// Fills `into`, or as much of it as the file has left.
  void fill(std::span<std::byte> into) {
    for (into = into.first(std::min(into.size(), left_)); !into.empty();) {
      const auto count =
          check(TEMP_FAILURE_RETRY(::read(file_.get(), into.data(), into.size())), what_);
      if (count == 0) throw Error(what_ + ": it shrank meanwhile");
      sum_.add(text_of(into.first(count)));
      into = into.subspan(count);
      left_ -= count;
    }
  }

  FileSum finish() && { return {size_, std::move(sum_).finish()}; }

 private:
  std::string what_;
  Fd file_;
  std::size_t size_ = 0;
  std::size_t left_ = 0;
  Checksum sum_;
};

}  // namespace

FileSum write_array(const std::filesystem::path& path, std::string_view header,
                    const Buckets& array) {
  Draft file(path);
  FileSum sum = pass_pieces(header, array, [&](std::string_view piece) { file.add(piece); });
  file.replace_target();
  return sum;
}

FileSum sum_of(std::string_view header, const Buckets& array) {
  return pass_pieces(header, array, [](std::string_view /*piece*/) {});
}

ArrayFile read_array(const std::filesystem::path& path) {
  SummingReader file(path);
  if (path.extension() == ".safetensors") {
    std::uint64_t length = 0;
    file.fill(std::as_writable_bytes(std::span(&length, 1)));
    std::vector<std::byte> header(std::min<std::size_t>(length, kMaxTextFileBytes));
    file.fill(header);
  }
  Buckets array;
  while (file.left() > 0) {
    MutableBuffer bucket = allocate(std::min(file.left(), kBucketBytes));
    file.fill(bucket.bytes());
    array.push_back(std::move(bucket).seal());
  }
  return {std::move(array), std::move(file).finish()};
}

}  // namespace rlrun::rl
