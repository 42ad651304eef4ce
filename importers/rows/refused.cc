// Operators that omlite refuses by design.

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

constexpr std::string_view kRandom =
    "a run always gives the same result, so nothing is random; make the random tensor an input";
constexpr std::string_view kText =
    "text is not supported; tokenize in the application and feed the model numbers";

constexpr Row kRefusedRows[] = {
    {"Bernoulli", 15, nullptr, kRandom},
    {"ImageDecoder", 20, nullptr,
     "images are not decoded in the model; decode in the application and feed it pixels"},
    {"Multinomial", 7, nullptr, kRandom},
    {"RandomNormal", 1, nullptr, kRandom},
    {"RandomNormalLike", 1, nullptr, kRandom},
    {"RandomUniform", 1, nullptr, kRandom},
    {"RandomUniformLike", 1, nullptr, kRandom},
    {"RegexFullMatch", 20, nullptr, kText},
    {"StringConcat", 20, nullptr, kText},
    {"StringNormalizer", 10, nullptr, kText},
    {"StringSplit", 20, nullptr, kText},
    {"TfIdfVectorizer", 9, nullptr, kText},
};

}  // namespace

Rows RefusedRows() { return kRefusedRows; }

}  // namespace omlite::importer
