#pragma once

#include <string>

#include "omlite/compiler/compile.h"

namespace omlite::tools {

/// A progress bar on standard error, if that is a terminal. It is wiped when the object goes.
class ProgressBar : public ProgressListener {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() override { Show(""); }

  void Report(std::string_view stage, int64_t done, int64_t total) override;

 private:
  void Show(std::string line);

  bool terminal_;
  std::string shown_;
};

}  // namespace omlite::tools
