#include "omlite/tools/convert/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace omlite::tools {

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Report(std::string_view stage, int64_t done, int64_t total) {
  constexpr int64_t kWidth = 25;
  if (!terminal_) return;
  const int64_t percent = total <= 0 ? 0 : std::clamp<int64_t>(100 * done / total, 0, 100);
  Show(
      fmt::format("{:<10} [{:<{}}] {:3}%", stage, std::string(percent * kWidth / 100, '#'), kWidth, percent));
}

void ProgressBar::Show(std::string line) {
  if (line == shown_) return;
  std::fprintf(stderr, "\r%-*s\r", static_cast<int>(shown_.size()), line.c_str());
  shown_ = std::move(line);
}

}  // namespace omlite::tools
