#include <algorithm>

#include "omlite/backend/isa/table.h"
#include "omlite/base/json.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/profiler/reports.h"

namespace omlite::tools {
namespace {

std::string Percent(double share) { return fmt::format("{:.1f}%", 100 * share); }
bool IsOnCore(const TaskTiming& timed) { return timed.task->kind == om::LoadedTask::Kind::kCore; }

Json BusyShares(const auto& timed) {
  Json shares = Json::Object();
  for (const isa::Pipe pipe : kAllPipes) shares.Set(Name(pipe), timed.busy(pipe));
  return shares;
}

Json TaskJson(const TaskTiming& timed, const char* time_key) {
  Json task = Json::Object();
  task.Set("index", timed.index).Set("op", timed.task->op).Set("nodes", Json::ArrayOf(timed.task->nodes));
  task.Set("engine", IsOnCore(timed) ? "ai_core" : "ai_cpu").Set("macs", timed.load.macs);
  task.Set(time_key, timed.ms).Set("gflops", timed.gflops()).Set("bytes", timed.bytes);
  if (timed.estimate) {
    task.Set("cycles", timed.estimate->cycles)
        .Set("cores", timed.estimate->cores)
        .Set("dram_bytes", timed.estimate->dram_bytes);
    task.Set("bound", Name(timed.estimate->bound())).Set("busy", BusyShares(timed));
  }
  return task;
}

std::string TrackName(const char* what, int64_t process, size_t thread, std::string_view name) {
  return fmt::format(R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":"{}"}}}})", what,
                     process, thread, name);
}

}  // namespace

std::string TimingHeadline(const Timing& timing) {
  const Profile& profile = timing.contents->profile;
  const std::string sizes = timing.sizes.empty() ? "" : " " + FormatRunSizes(timing.sizes);
  if (!timing.is_estimate)
    return fmt::format("{:.3f} ms measured in {}.{}", timing.total_ms(), Plural(timing.tasks.size(), "task"),
                       sizes);
  std::vector<std::string> shares;
  shares.reserve(kAllPipes.size());
  for (const isa::Pipe pipe : kAllPipes)
    shares.push_back(fmt::format("{} {}", Name(pipe), Percent(timing.busy(pipe))));
  std::string text =
      fmt::format("An estimated {:.4f} ms on {} ({} at {} MHz). Pipes are busy for: {}.", timing.total_ms(),
                  profile.name.data(), Plural(profile.cores, "core"), profile.costs.clock_mhz, Join(shares));
  if (const auto left_out = std::ssize(timing.tasks) - std::ranges::count_if(timing.tasks, IsOnCore);
      left_out > 0) {
    text += fmt::format(" This leaves out {}.", Plural(left_out, "AI CPU task"));
  }
  const auto has_body = [](const om::LoadedTask& task) {
    return task.kind == om::LoadedTask::Kind::kBranch || task.kind == om::LoadedTask::Kind::kLoop;
  };
  if (std::ranges::any_of(timing.plan->tasks, has_body))
    text += " Each task in a branch or loop counts once.";
  return text + sizes;
}

std::vector<std::vector<std::string>> TimingTable(const Timing& timing) {
  std::vector<std::vector<std::string>> rows = {{"task", "operator", "ms", "share", "GFLOP/s"}};
  if (timing.is_estimate) rows[0].insert(rows[0].end(), {"cores", "bound by"});
  rows[0].emplace_back("nodes");
  for (const TaskTiming& timed : timing.tasks) {
    std::vector<std::string> row = {
        std::to_string(timed.index), std::string(timed.task->op) + (IsOnCore(timed) ? "" : " (AI CPU)"),
        fmt::format("{:.4f}", timed.ms), Percent(timed.ms > 0 ? timed.ms / timing.total_ms() : 0),
        timed.gflops() > 0 ? fmt::format("{:.1f}", timed.gflops()) : "-"};
    if (timed.estimate) {
      const isa::Pipe bound = timed.estimate->bound();
      row.insert(row.end(), {std::to_string(timed.estimate->cores),
                             fmt::format("{} {}", Name(bound), Percent(timed.busy(bound)))});
    }
    row.resize(rows[0].size() - 1, "-");
    row.push_back(JoinSome({timed.task->nodes.begin(), timed.task->nodes.end()}, 1));
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string TimingJson(const Timing& timing) {
  const char* time_key = timing.is_estimate ? "estimated_ms" : "measured_ms";
  Json tasks = Json::Array();
  for (const TaskTiming& timed : timing.tasks) tasks.Append(TaskJson(timed, time_key));
  Json report = Json::Object();
  report.Set("profile", timing.contents->profile.name.data()).Set(time_key, timing.total_ms());
  report.Set("dimensions", RunSizesJson(timing.sizes));
  if (timing.is_estimate) report.Set("busy", BusyShares(timing));
  return report.Set("tasks", std::move(tasks)).Text();
}

// Process 0 has the tasks, and process c + 1 has a thread for each pipe of core c.
std::string TimingTrace(const Timing& timing) {
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)" + TrackName("process", 0, 0, "tasks");
  int32_t cores = 0;
  int64_t task_end = 0;
  for (const TaskTiming& timed : timing.tasks) {
    // Whole nanoseconds, so that rounding cannot make neighbours overlap.
    const int64_t start = std::max(task_end, static_cast<int64_t>(1e6 * timed.start_ms));
    task_end = std::max(start, static_cast<int64_t>(1e6 * (timed.start_ms + timed.ms)));
    text += fmt::format(R"(,{}{{"ph":"X","pid":0,"tid":0,"ts":{}e-3,"dur":{}e-3,"name":{},"args":{}}})", '\n',
                        start, task_end - start, Json(timed.task->op).Line(), TaskJson(timed, "ms").Line());
    for (const aicore::PipeSpan& span :
         timed.estimate ? std::span(timed.estimate->spans) : std::span<const aicore::PipeSpan>()) {
      const auto nanoseconds = [&](double cycles) {
        return static_cast<int64_t>(1e6 * (timed.start_ms + timing.MillisecondsOf(cycles)));
      };
      const int64_t begin = nanoseconds(span.begin + 0.01);
      text += fmt::format(R"(,{}{{"ph":"X","name":"{}","pid":{},"tid":{},"ts":{}e-3,"dur":{}e-3}})", '\n',
                          InfoOf(span.opcode).name, span.core + 1, Index(span.pipe), begin,
                          std::max<int64_t>(nanoseconds(span.end) - begin, 0));
      cores = std::max(cores, span.core + 1);
    }
  }
  for (int32_t core = 0; core < cores; ++core) {
    text += ",\n" + TrackName("process", core + 1, 0, fmt::format("core {}", core));
    for (const isa::Pipe pipe : kAllPipes)
      text += ",\n" + TrackName("thread", core + 1, Index(pipe), Name(pipe));
  }
  return text + "]}\n";
}

}  // namespace omlite::tools
