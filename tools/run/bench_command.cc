#include <algorithm>

#include "omlite/base/json.h"
#include "omlite/tools/cli/stopwatch.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/run/commands.h"
#include "omlite/tools/run/session_flags.h"
#include "omlite/tools/run/states.h"

namespace omlite::tools {
namespace {

/// The times of at least `runs` runs that together take at least `milliseconds`, in ascending order.
Result<std::vector<double>> TimeRuns(Session& session, int64_t runs, double milliseconds) {
  std::vector<double> times;
  Rewinder state(session);
  for (const Stopwatch all; std::ssize(times) < runs || all.milliseconds() < milliseconds;) {
    const Stopwatch one;
    OMLITE_TRY(session.Run());
    times.push_back(one.milliseconds());
    OMLITE_TRY(state.Rewind());
  }
  std::sort(times.begin(), times.end());
  return times;
}

class BenchCommand : public Command {
 public:
  Usage Describe() override {
    std::vector<Option> options = flags_.Options();
    options.push_back({.name = "--runs",
                       .target = &runs_,
                       .value_name = "N",
                       .help = "Runs to time (default: a second's worth, and at least 5)",
                       .least = 1});
    options.push_back({"--json", &json_, "", "Print the result as JSON"});
    return {"bench",
            "Times whole runs of a model after a warm-up. Inputs without a file are made up.",
            options,
            {"omlite bench resnet50.om --threads 2", "omlite bench bert.om --dim length=128",
             "omlite bench model.om --input x.npy --runs 100 --json"}};
  }

  Status Prepare() override { return flags_.Prepare(); }

  Status Run() override {
    const Stopwatch loading;
    OMLITE_ASSIGN(const Model model, Model::Open(flags_.model_path()));
    OMLITE_ASSIGN(Session session, Session::Create(model, flags_.session_options()));
    const double load_ms = loading.milliseconds();
    OMLITE_ASSIGN(const auto sizes, flags_.Feed(model, session, MissingInputs::kMakeUp));
    OMLITE_TRY(TimeRuns(session, 2, 50).status());
    OMLITE_ASSIGN(const auto times, runs_ == 0 ? TimeRuns(session, 5, 1000) : TimeRuns(session, runs_, 0));
    Report(times, load_ms, session.simd_target(), sizes);
    return Ok();
  }

 private:
  void Report(const std::vector<double>& times, double load_ms, const char* target,
              const std::vector<RunSize>& sizes) const {
    const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
    const int threads = flags_.session_options().threads;
    if (!json_) {
      if (!sizes.empty()) Print("{}\n", FormatRunSizes(sizes));
      Print("{} on {} ({})\nmedian {:.3f} ms, min {:.3f} ms, max {:.3f} ms, load {:.3f} ms\n",
            Plural(times.size(), "run"), Plural(threads, "thread"), target, median, times.front(),
            times.back(), load_ms);
      return;
    }
    Json result = Json::Object();
    result.Set("median_ms", median)
        .Set("min_ms", times.front())
        .Set("max_ms", times.back())
        .Set("load_ms", load_ms)
        .Set("dimensions", RunSizesJson(sizes));
    Write(result.Set("runs", times.size()).Set("threads", threads).Set("simd_target", target).Text());
  }

  SessionFlags flags_;
  int64_t runs_ = 0;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace omlite::tools
