#include "omlite/importers/failures.h"

#include <map>
#include <tuple>

namespace omlite::importer {
namespace {

std::string ListFailures(const std::vector<Failure>& failures) {
  std::map<std::tuple<std::string_view, int64_t, std::string_view>, int64_t> counts;
  const auto count_of = [&](const NodeVerdict& node) -> int64_t& {
    return counts[{node.type, node.opset, node.reason}];
  };
  for (const Failure& failure : failures) ++count_of(failure.verdict);
  std::string list = failures.size() > 1 ? fmt::format("{} nodes cannot be converted:", failures.size()) : "";
  for (const auto& [node, code] : failures) {
    const int64_t count = std::exchange(count_of(node), 0);
    if (count == 0) continue;
    list += fmt::format("{}node {}{} ({}, opset {}): {}", failures.size() > 1 ? "\n  " : "", Quote(node.name),
                        count > 1 ? fmt::format(" and {} more", count - 1) : "", Escape(node.type),
                        node.opset, node.reason);
  }
  return list;
}

}  // namespace

Status Summarize(std::vector<Status> problems, const std::vector<Failure>& failures, const Names& kept) {
  if (!failures.empty()) problems.emplace_back(failures[0].code, ListFailures(failures));
  if (problems.empty()) return Ok();
  std::string message;
  for (const Status& problem : problems)
    message += (message.empty() ? "" : "\n") + std::string(problem.message());
  std::string names;
  for (const std::string& name : kept) names += (names.empty() ? "" : ";") + name;
  if (!names.empty()) message += "\nthe other outputs convert with --out_nodes=" + ShellWord(names);
  return {problems[0].code(), message};
}

}  // namespace omlite::importer
