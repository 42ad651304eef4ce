#include "omlite/tools/compare/report.h"

#include "omlite/base/error.h"
#include "omlite/base/json.h"
#include "omlite/tools/cli/terminal.h"

namespace omlite::tools {
namespace {

using Cells = std::vector<std::string>;

const Comparison::Row* FirstDiverging(const CompareReport& report) {
  for (const Comparison::Row& row : report.comparison.rows) {
    if (row.difference.Diverges(report.min_cosine)) return &row;
  }
  return nullptr;
}

Cells WithFigures(Cells cells, const Difference& difference, std::string mark) {
  if (!mark.empty() && !difference.fault.empty()) mark += ": " + difference.fault;
  cells.insert(cells.end(),
               {fmt::format("{:.6f}", difference.cosine), fmt::format("{:.3g}", difference.max_error),
                fmt::format("{:.3g}", difference.relative_error), std::move(mark)});
  return cells;
}

void PrintAdvice(const Comparison& comparison, const Comparison::Row& first) {
  Print("\nThe first tensor that diverges is '{}'{}.\n", Escape(first.name),
        first.task ? fmt::format(", from task {}", *first.task) : "");
  if (!comparison.nodes_beyond_half.empty())
    Print("The reference reaches {:.3g}, which overflows fp16 (65504).\n", comparison.largest_beyond_half);
  Cells words = NodesToKeep(comparison, first);
  if (words.empty()) return;
  for (std::string& word : words) word = ShellWord(word);
  const bool narrowed = std::ranges::any_of(
      comparison.rows, [](const Comparison::Row& row) { return row.stored_dtype != row.type.dtype; });
  Print(
      "{} these nodes in their own type:\n  printf '%s\\n' {} >> keep_dtype.cfg\n"
      "and convert again with --keep_dtype=keep_dtype.cfg\n",
      narrowed ? "Keep" : "If the model was converted to a lower precision, keep", Join(words, " "));
}

void PrintExpectations(const CompareReport& report) {
  std::vector<Cells> table{{"output", "file", "compared with", "cosine", "max error", "relative"}};
  bool reference_differs = false;
  const auto mark = [&](const Difference& difference) {
    return difference.Diverges(report.min_cosine) ? "diverges" : "";
  };
  for (const auto& [output, path, offline, reference] : report.expectations) {
    table.push_back(WithFigures({output, path, "the .om"}, offline, mark(offline)));
    table.push_back(WithFigures({"", "", "the reference"}, reference, mark(reference)));
    reference_differs = reference_differs || reference.Diverges(report.min_cosine);
  }
  Write("\n");
  PrintTable(table);
  if (reference_differs)
    Write(
        "The reference differs from a file too, so precision is not the cause: check the export and the "
        "inputs.\n");
}

Json FiguresAsJson(const Difference& difference, double min_cosine) {
  Json figures = Json::Object();
  figures.Set("cosine", difference.cosine).Set("max_error", difference.max_error);
  figures.Set("relative_error", difference.relative_error).Set("diverges", difference.Diverges(min_cosine));
  figures.Set("fault", difference.fault.empty() ? Json() : Json(difference.fault));
  return figures;
}

}  // namespace

void CompareReport::PrintText() const {
  const Comparison::Row* first = FirstDiverging(*this);
  std::vector<Cells> table{{"task", "tensor", "type", "stored", "cosine", "max error", "relative"}};
  for (const Comparison::Row& row : comparison.rows) {
    const char* mark = &row == first                         ? "<- first to diverge"
                       : row.difference.Diverges(min_cosine) ? "diverges"
                                                             : "";
    table.push_back(
        WithFigures({row.task ? std::to_string(*row.task) : "", row.name + (row.is_output ? " (output)" : ""),
                     ToString(row.type), Name(row.stored_dtype)},
                    row.difference, mark));
  }
  PrintTable(table);
  if (first != nullptr) {
    PrintAdvice(comparison, *first);
  } else {
    Print("\nNo tensor diverges at a cosine of {}.\n", min_cosine);
  }
  if (!expectations.empty()) PrintExpectations(*this);
}

void CompareReport::PrintJson() const {
  Json tensors = Json::Array();
  for (const Comparison::Row& row : comparison.rows) {
    Json entry = FiguresAsJson(row.difference, min_cosine);
    entry.Set("name", row.name).Set("type", Name(row.type.dtype)).Set("shape", Json::ArrayOf(row.type.shape));
    entry.Set("stored_type", Name(row.stored_dtype)).Set("output", row.is_output);
    entry.Set("task", row.task ? Json(*row.task) : Json()).Set("nodes", Json::ArrayOf(row.nodes));
    tensors.Append(std::move(entry));
  }
  Json files = Json::Array();
  for (const auto& [output, path, offline, reference] : expectations) {
    Json entry = FiguresAsJson(offline, min_cosine);
    entry.Set("name", output).Set("file", path).Set("reference", FiguresAsJson(reference, min_cosine));
    files.Append(std::move(entry));
  }
  const Comparison::Row* first = FirstDiverging(*this);
  Json whole = Json::Object();
  whole.Set("min_cosine", min_cosine).Set("first_diverging", first != nullptr ? Json(first->name) : Json());
  whole.Set("keep_dtype", Json::ArrayOf(first != nullptr ? NodesToKeep(comparison, *first) : Cells()));
  Write(whole.Set("tensors", std::move(tensors)).Set("expected", std::move(files)).Text());
}

Status CompareReport::Verdict() const {
  for (const Comparison::Row& row : comparison.rows) {
    if (!row.is_output || !row.difference.Diverges(min_cosine)) continue;
    return Error(Code::kOutOfRange,
                 "output '{}' diverges from the reference; the first tensor that does is '{}'",
                 Escape(row.name), Escape(FirstDiverging(*this)->name));
  }
  for (const Expectation& expectation : expectations) {
    if (!expectation.offline.Diverges(min_cosine)) continue;
    return Error(Code::kOutOfRange, "output '{}' diverges from '{}'", Escape(expectation.output),
                 expectation.path);
  }
  return Ok();
}

}  // namespace omlite::tools
