#include "omlite/tools/cli/terminal.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "omlite/base/tensor.h"

namespace omlite::tools {
namespace {

size_t CharactersIn(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

/// Three significant digits and a prefix such as "k", for a value of 1000 or more.
std::string WithPrefix(double value) {
  std::string_view prefixes = "kMGTPE";
  for (value /= 1000; value >= 999.5 && prefixes.size() > 1; value /= 1000) prefixes.remove_prefix(1);
  const int decimals = (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0);
  return fmt::format("{:.{}f} {}", value, decimals, prefixes[0]);
}

}  // namespace

void Write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

std::string Join(const std::vector<std::string>& words, std::string_view separator) {
  std::string joined;
  for (const std::string& word : words) joined.append(&word == words.data() ? "" : separator).append(word);
  return joined;
}

std::string JoinSome(std::vector<std::string> words, size_t most) {
  if (words.size() <= most) return Join(words);
  const size_t left_out = words.size() - most;
  words.resize(most);
  return fmt::format("{} and {} more", Join(words), left_out);
}

std::string Plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string FormatBytes(int64_t bytes) {
  return bytes < 1000 ? fmt::format("{} B", bytes) : WithPrefix(bytes) + "B";
}

std::string FormatCount(double count) {
  return count < 1000 ? fmt::format("{:.0f}", count) : WithPrefix(count);
}

std::string FormatType(DataType dtype, std::span<const int64_t> shape) {
  return Name(dtype) + ToString(shape);
}

std::string FormatTasks(int64_t core_tasks, int64_t cpu_tasks, int64_t core_macs, int64_t macs) {
  std::string tasks = fmt::format("{} on the AI Core, {} on the AI CPU", core_tasks, cpu_tasks);
  if (macs == 0) return tasks;
  // Rounded down, so that 100% means all.
  const double percent = std::floor(1000 * (static_cast<double>(core_macs) / static_cast<double>(macs))) / 10;
  return fmt::format("{}; {} multiply-adds, {}% on the AI Core", tasks, FormatCount(macs), percent);
}

void PrintTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  // One long name should not push all other rows to the right.
  constexpr size_t kWidestColumn = 48;
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], std::min(CharactersIn(Escape(row[i])), kWidestColumn));
  }
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Escape(row[i]);
      line.append(cell).append(widths[i] - std::min(widths[i], CharactersIn(cell)) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    Write(line + '\n');
  }
}

}  // namespace omlite::tools
