// Operators that omlite refuses by design.

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

constexpr std::string_view kText =
    "text is not supported; tokenize in the application and feed the model numbers";

constexpr Row kRefusedRows[] = {
    {"ImageDecoder", 20, nullptr,
     "images are not decoded in the model; decode in the application and feed it pixels"},
    {"RegexFullMatch", 20, nullptr, kText},
    {"StringConcat", 20, nullptr, kText},
    {"StringNormalizer", 10, nullptr, kText},
    {"StringSplit", 20, nullptr, kText},
    {"TfIdfVectorizer", 9, nullptr, kText},
};

}  // namespace

Rows RefusedRows() { return kRefusedRows; }

}  // namespace omlite::importer
