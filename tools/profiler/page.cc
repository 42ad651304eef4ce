// The profiler's HTML page. Its pictures are inline SVG, with a tooltip on each mark.

#include <algorithm>
#include <cmath>

#include "omlite/backend/isa/table.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/profiler/reports.h"

namespace omlite::tools {
namespace {

constexpr const char* kStyle = R"(
body { font: 14px system-ui, sans-serif; color: #1c2530; background: #fff; max-width: 1200px; margin: 20px auto; padding: 0 16px; }
h1 { font-size: 21px; margin: 0; overflow-wrap: anywhere; } h2 { font-size: 15px; margin: 16px 0 2px; }
p { margin: 4px 0; color: #55616e; } svg { width: 100%; font-size: 11px; } text { fill: #55616e; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(420px, 1fr)); gap: 0 24px; }
.grid { stroke: #e3e7eb; } .roof { stroke: #1c2530; fill: none; } rect:hover, circle:hover { stroke: #000; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 8px; text-align: right; border-bottom: 1px solid #e3e7eb; white-space: nowrap; }
tr > :nth-child(2), tr > :last-child { text-align: left; } td:last-child { white-space: normal; overflow-wrap: anywhere; }
)";

constexpr const char* kPipeColours[isa::kPipeCount] = {"#8795a3", "#8795a3", "#2f7ed8", "#35a7b8",
                                                       "#e0662f", "#3f9b57", "#9467bd", "#c9a227"};
constexpr const char* kPipeWork[isa::kPipeCount] = {"",     "Scalar", "load",    "L1 to L0",
                                                    "Cube", "Vector", "FixPipe", "store"};

std::string Html(std::string_view text) {
  std::string html;
  for (const char c : Escape(text)) {
    const bool is_markup = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return html;
}

/// Maps values to pixels.
struct Scale {
  double low, high, from, to;

  double operator()(double value) const {
    return from + ((to - from) * (high > low ? (value - low) / (high - low) : 0));
  }

  /// Round values in its range.
  std::vector<double> Ticks() const {
    if (high <= low) return {low};
    double step = std::pow(10, std::floor(std::log10((high - low) / 2)));
    step *= (high - low) / step > 12 ? 5 : (high - low) / step > 6 ? 2 : 1;
    std::vector<double> ticks;
    for (auto tick = static_cast<int>(std::ceil(low / step)); tick * step <= high; ++tick)
      ticks.push_back(tick * step);
    return ticks;
  }
};

class Picture {
 public:
  Picture(int width, int height) : svg_(fmt::format(R"(<svg viewBox="0 0 {} {}">)", width, height)) {}

  void Box(double x, double y, double width, double height, const char* colour, std::string_view tip) {
    svg_ += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)", x,
        y, std::max(width - 0.5, 0.4), std::max(height - 0.5, 0.4), colour, Html(tip));
  }
  void Line(double x1, double y1, double x2, double y2, const char* kind) {
    svg_ += fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" class="{}"/>)", x1, y1, x2,
                        y2, kind);
  }
  void Label(double x, double y, const char* anchor, std::string_view text) {
    svg_ +=
        fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, Html(text));
  }
  void Mark(std::string_view element) { svg_ += element; }

  void Upright(double x, double top, double bottom, std::string_view label) {
    Line(x, top, x, bottom, "grid");
    Label(x, bottom + 14, "middle", label);
  }
  void Level(double y, const Scale& across, std::string_view label) {
    Line(across.from, y, across.to, y, "grid");
    Label(across.from - 6, y + 4, "end", label);
  }
  void TimeAxis(const Scale& time, double top, double bottom) {
    for (const double tick : time.Ticks()) Upright(time(tick), top, bottom, fmt::format("{:g} ms", tick));
  }

  std::string Finish() const { return svg_ + "</svg>\n"; }

 private:
  std::string svg_;
};

const char* ColourOf(const TaskTiming& timed) {
  if (timed.estimate) return kPipeColours[Index(timed.estimate->bound())];
  if (timed.task->kind == om::LoadedTask::Kind::kCpu) return kPipeColours[Index(isa::Pipe::kScalar)];
  return kPipeColours[Index(timed.load.macs > 0 ? isa::Pipe::kCube : isa::Pipe::kVector)];
}

std::string TipOf(const TaskTiming& timed) {
  return fmt::format("task {}: {}, {:.4f} ms, {}", timed.index, timed.task->op, timed.ms,
                     JoinSome({timed.task->nodes.begin(), timed.task->nodes.end()}, 3));
}

/// The share of each pixel's time for which a pipe of core 0 works.
std::vector<double> LoadByPixel(const Timing& timing, isa::Pipe pipe, const Scale& time) {
  std::vector<double> load(static_cast<size_t>(time.to) + 2);
  for (const TaskTiming& timed : timing.tasks) {
    if (!timed.estimate) continue;
    for (const aicore::PipeSpan& span : timed.estimate->spans) {
      if (span.core != 0 || span.pipe != pipe) continue;
      const double begin = time(timed.start_ms + timing.MillisecondsOf(span.begin));
      const double end = time(timed.start_ms + timing.MillisecondsOf(span.end));
      for (auto pixel = static_cast<int>(begin); pixel < end && pixel < std::ssize(load); ++pixel) {
        load[pixel] += std::min<double>(end, pixel + 1) - std::max<double>(begin, pixel);
      }
    }
  }
  return load;
}

std::string Timeline(const Timing& timing) {
  constexpr int kLane = 28;
  const int lanes = timing.is_estimate ? static_cast<int>(kAllPipes.size()) : 1;
  const Scale time = {0, timing.total_ms(), 130, 1175};
  Picture picture(1200, (lanes * kLane) + 20);
  picture.TimeAxis(time, 0, lanes * kLane);
  picture.Label(time.from - 6, 17, "end", "tasks");
  for (const TaskTiming& timed : timing.tasks) {
    picture.Box(time(timed.start_ms), 2, time(timed.ms) - time.from, kLane - 4, ColourOf(timed),
                TipOf(timed));
  }
  for (int lane = 1; lane < lanes; ++lane) {
    const isa::Pipe pipe = kAllPipes[lane];
    const std::vector<double> load = LoadByPixel(timing, pipe, time);
    const int base = (lane + 1) * kLane;
    picture.Line(time.from, base, time.to, base, "grid");
    picture.Label(
        time.from - 6, base - 8, "end",
        fmt::format("{} ({}) {:.0f}%", Name(pipe), kPipeWork[Index(pipe)], 100 * timing.busy(pipe)));
    std::string path = fmt::format("M0 {}", base);
    for (const double share : load) path += fmt::format("V{:.0f}h1", base - (share * (kLane - 4)));
    picture.Mark(fmt::format(R"(<path d="{}V{}Z" fill="{}"/>)", path, base, kPipeColours[Index(pipe)]));
  }
  return picture.Finish();
}

// Both axes are in powers of ten.
std::string Roofline(const Timing& timing) {
  const auto intensity = [](const TaskTiming& timed) {
    return std::log10(2 * static_cast<double>(timed.load.macs) /
                      static_cast<double>(std::max<int64_t>(timed.bytes, 1)));
  };
  Scale across = {-1, 2, 60, 560};
  Scale up = {99, -99, 270, 10};
  double peak = -99;
  double fastest_memory = -99;
  for (const Roof& roof : timing.roofs) {
    double& best = roof.is_memory ? fastest_memory : peak;
    best = std::max(best, std::log10(roof.rate));
  }
  up.high = peak + 0.4;
  up.low = std::floor(peak) - 1;
  for (const TaskTiming& timed : timing.tasks) {
    if (timed.gflops() == 0) continue;
    across = {std::min(across.low, std::floor(intensity(timed))),
              std::max(across.high, std::ceil(intensity(timed))), across.from, across.to};
    up = {std::min(up.low, std::floor(std::log10(timed.gflops()))),
          std::max(up.high, std::log10(timed.gflops())), up.from, up.to};
  }
  across.high = std::max(across.high, std::ceil(peak - fastest_memory) + 1);
  Picture picture(580, 290);
  const auto power = [](int exponent) { return fmt::format("{:g}", std::pow(10, exponent)); };
  for (auto x = static_cast<int>(across.low); x <= across.high; ++x)
    picture.Upright(across(x), up.to, up.from, power(x));
  for (auto y = static_cast<int>(up.low); y <= up.high; ++y) picture.Level(up(y), across, power(y));
  for (const Roof& roof : timing.roofs) {
    const double rate = std::log10(roof.rate);
    if (roof.is_memory) {
      const double first = std::max(across.low, up.low - rate);
      const double middle = (first + peak - rate) / 2;
      picture.Line(across(first), up(first + rate), across(peak - rate), up(peak), "roof");
      picture.Label(across(middle) - 6, up(middle + rate), "end", roof.name);
    } else {
      picture.Line(across(std::max(across.low, rate - fastest_memory)), up(rate), across.to, up(rate),
                   "roof");
      picture.Label(across.to, up(rate) - 4, "end", roof.name);
    }
  }
  for (const TaskTiming& timed : timing.tasks) {
    if (timed.gflops() == 0) continue;
    picture.Mark(fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}" opacity=".7"><title>{}</title></circle>)",
        across(intensity(timed)), up(std::log10(timed.gflops())), ColourOf(timed), Html(TipOf(timed))));
  }
  return picture.Finish();
}

std::string MemoryPlan(const Timing& timing) {
  constexpr const char* kShades[] = {"#2f7ed8", "#7fb0e8", "#1f5a9e", "#a9c9ee"};
  const Scale time = {0, timing.total_ms(), 60, 560};
  const Scale up = {0, static_cast<double>(timing.plan->arena_bytes), 270, 10};
  const auto start_of = [&](int64_t task) {
    const auto found = std::ranges::lower_bound(
        timing.tasks, task, {}, [](const TaskTiming& timed) { return static_cast<int64_t>(timed.index); });
    return time(found == timing.tasks.end() ? timing.total_ms() : found->start_ms);
  };
  Picture picture(580, 290);
  picture.TimeAxis(time, up.to, up.from);
  for (const double tick : up.Ticks()) picture.Level(up(tick), time, FormatBytes(static_cast<int64_t>(tick)));
  size_t drawn = 0;
  for (const om::LoadedAllocation& allocation : timing.plan->allocations) {
    const double left = start_of(allocation.first_task);
    const double top = up(static_cast<double>(allocation.offset) + static_cast<double>(allocation.bytes));
    picture.Box(left, top, start_of(allocation.last_task + 1) - left,
                up(static_cast<double>(allocation.offset)) - top, kShades[drawn++ % std::size(kShades)],
                fmt::format("{}: {}", allocation.name, FormatBytes(allocation.bytes)));
  }
  return picture.Finish();
}

std::string TaskTable(const Timing& timing) {
  std::string html = "<table>\n";
  const char* cell = "th";
  for (const auto& row : TimingTable(timing)) {
    html += "<tr>";
    for (const std::string& text : row) html += fmt::format("<{0}>{1}</{0}>", cell, Html(text));
    html += "</tr>\n";
    cell = "td";
  }
  return html + "</table>\n";
}

}  // namespace

std::string TimingPage(const Timing& timing, std::string_view title) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1><p>{2}</p>
<h2>Timeline</h2><p>{3}</p>{4}
<div class="pair"><div><h2>Roofline</h2><p>GFLOP/s against FLOP for each byte of global memory traffic.</p>{5}</div>
<div><h2>Memory plan</h2><p>Each tensor's place in the {6} arena, against time.</p>{7}</div></div>
<h2>Tasks</h2>{8}</html>
)",
      Html(title), kStyle, Html(TimingHeadline(timing)),
      timing.is_estimate
          ? "A task has the colour of its busiest pipe. Below are the pipes of core 0, which idle while a "
            "task is launched."
          : "Products and convolutions are orange, other AI Core tasks green, and AI CPU tasks grey.",
      Timeline(timing), Roofline(timing), FormatBytes(timing.plan->arena_bytes), MemoryPlan(timing),
      TaskTable(timing));
}

}  // namespace omlite::tools
