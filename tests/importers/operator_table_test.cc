// docs/operators.md is written from the importer's table.

#include "omlite/importers/operator_table.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "omlite/importers/source.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

std::string OperatorsPage() {
  std::string converted;
  std::string refused;
  for (const auto& [domain, rows] : importer::AllRows()) {
    std::string names;
    std::string limits;
    for (const auto& [type, row] : rows) {
      if (row->handler != nullptr) names += fmt::format("{}{}", names.empty() ? "" : ", ", type);
      if (!row->note.empty())
        (row->handler != nullptr ? limits : refused) += fmt::format("| {} | {} |\n", type, row->note);
    }
    converted += fmt::format("## {}\n\n{}.\n\n", domain.empty() ? "ONNX's default domain" : domain, names);
    if (!limits.empty()) converted += fmt::format("| Operator | Limits |\n| --- | --- |\n{}\n", limits);
  }
  return fmt::format(R"(# ONNX operators

<!-- Written from the table in importers/ by: OMLITE_UPDATE_DOCS=1 build/tests/importers_test -tc='*operator table*' -->

omlite converts these operators, each by the rules of the model's own opset, up to {}. An attribute that it does not
understand is an error. All of them take [open sizes](sizes.md), except for a kernel's, a head's and a Fourier transform's.

{}## Refused by design

So are string and complex tensors, and the training domains.

| Operator | Why |
| --- | --- |
{})",
                     importer::kNewestOpset, converted, refused);
}

TEST_CASE("the operator table in docs/ is current") {
  const std::string path = SourcePath("docs/operators.md");
  if (std::getenv("OMLITE_UPDATE_DOCS") != nullptr) std::ofstream(path) << OperatorsPage();
  std::ostringstream page;
  page << std::ifstream(path).rdbuf();
  CHECK_MESSAGE((page.str() == OperatorsPage()),
                "docs/operators.md is stale; its third line says how to rewrite it");
}

}  // namespace
}  // namespace omlite::test
