#include "omlite/tools/cli/stopwatch.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/profiler/reports.h"
#include "omlite/tools/run/session_flags.h"
#include "omlite/tools/run/states.h"

namespace omlite::tools {
namespace {

class ProfileCommand : public Command {
 public:
  Usage Describe() override {
    std::vector<Option> options = flags_.Options();
    options.insert(options.end(),
                   {{"--json", &json_, "", "Print the result as JSON"},
                    {"--measure", &measures_, "", "Time the simulation on this CPU, even for a chip"},
                    WithRole(PathRole::kOutputFile,
                             {"--trace", &trace_path_, "FILE", "Write a timeline that Perfetto opens"}),
                    {"--trace_cores", &traced_cores_, "N",
                     "The cores of a chip whose pipes the trace shows (default: 4)"},
                    WithRole(PathRole::kOutputFile,
                             {"--html", &page_path_, "FILE",
                              "Write one page with the timeline, tasks, roofline and memory plan"})});
    return {"profile",
            "Shows each task's time: measured for host, and estimated for a chip. Inputs without a file are "
            "made up.",
            options,
            {"omlite profile resnet50.om --html resnet50.html",
             "omlite profile resnet50_a2a3.om --trace trace.json --json",
             "omlite profile decoder.om --dim past_sequence_length=500"}};
  }

  Status Prepare() override { return flags_.Prepare(); }

  Status Run() override {
    OMLITE_ASSIGN(const Model model, Model::Open(flags_.model_path()));
    OMLITE_ASSIGN(const Timing timing, Time(model));
    if (!trace_path_.empty()) OMLITE_TRY(WriteFile(trace_path_, TimingTrace(timing)));
    if (!page_path_.empty())
      OMLITE_TRY(WriteFile(page_path_, TimingPage(timing, StemOf(flags_.model_path()))));
    if (!json_) PrintTable(TimingTable(timing));
    Write(json_ ? TimingJson(timing) : TimingHeadline(timing) + "\n");
    return Ok();
  }

 private:
  Result<Timing> Time(const Model& model) const {
    TaskStopwatch tasks;
    SessionOptions options = flags_.session_options();
    options.monitor = &tasks;
    OMLITE_ASSIGN(Session session, Session::Create(model, options));
    OMLITE_ASSIGN(std::vector<RunSize> sizes, flags_.Feed(model, session, MissingInputs::kMakeUp));
    const bool estimates = model.contents().profile.costs.clock_mhz > 0 && !measures_;
    OMLITE_ASSIGN(Timing timing,
                  estimates ? Estimate(model, session, tasks) : Measure(model, session, tasks));
    timing.sizes = std::move(sizes);
    return timing;
  }

  Result<Timing> Estimate(const Model& model, Session& session, const TaskStopwatch& tasks) const {
    // Only a run tells the sizes from data, and whether the inputs' sizes pass their guards.
    if (model.contents().plans[session.gear()].sizes.size() > 0) OMLITE_TRY(session.Run());
    const int64_t traced =
        std::max<int64_t>(trace_path_.empty() ? 0 : traced_cores_, page_path_.empty() ? 0 : 1);
    return EstimateTiming(model.contents(), session.gear(), tasks.loads(), traced);
  }

  Result<Timing> Measure(const Model& model, Session& session, TaskStopwatch& tasks) const {
    Rewinder state(session);
    const Stopwatch watch;
    for (int run = 0; run < 3 || (run < 100 && watch.milliseconds() < 1000); ++run) {
      OMLITE_TRY(session.Run());
      tasks.Lap();
      OMLITE_TRY(state.Rewind());
    }
    Timing timing = tasks.Summarize(model.contents(), session.gear());
    if (!page_path_.empty())
      timing.roofs =
          MeasureRoofs(*simd::SelectTarget(session.simd_target()), flags_.session_options().threads);
    return timing;
  }

  SessionFlags flags_;
  bool json_ = false;
  bool measures_ = false;
  std::string trace_path_;
  int64_t traced_cores_ = 4;
  std::string page_path_;
};

}  // namespace

std::unique_ptr<Command> MakeProfileCommand() { return std::make_unique<ProfileCommand>(); }

}  // namespace omlite::tools
