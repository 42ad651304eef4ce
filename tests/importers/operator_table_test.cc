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
  int count = 0;
  for (const auto& [type, row] : importer::AllRows()) {
    if (row->handler == nullptr) {
      refused += fmt::format("| {} | {} |\n", type, row->note);
    } else {
      converted += fmt::format("| {} | {}-{} | {} |\n", type, row->since, importer::kNewestOpset, row->note);
      ++count;
    }
  }
  return fmt::format(R"(# ONNX operators

<!-- Written from the table in importers/ by: OMLITE_UPDATE_DOCS=1 build/tests/importers_test -tc='*operator table*' -->

omlite converts these {} operators of ONNX's default domain, each by the rules of the model's own opset. An
attribute that it does not understand is an error. All of them take [open sizes](sizes.md), except for a kernel's, a head's and
a Fourier transform's.

| Operator | Opsets | Limits |
| --- | --- | --- |
{}
## Refused by design

So are string and complex tensors, and the `ai.onnx.ml` and training domains.

| Operator | Why |
| --- | --- |
{})",
                     count, converted, refused);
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
