// Continues a list of token ids with a language model, always by the likeliest token. The session keeps the
// model's cache, so each run takes only what is new.

#include <omlite/runtime.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <numeric>

#include "common/program.h"

namespace {

using omlite::Result;
using omlite::Status;

constexpr const char* kGenerateUsage =
    R"(usage: generate MODEL.om ID... [--tokens 32] [--end ID] [--threads 2]

Prints up to that many more ids, and stops after the one for the end. Convert the model with its cache as state:

  atc-lite model.onnx --state='present.*:past_key_values.*' --last_position=logits --dim sequence_length=1~128
  generate model.om 504 3575 282 4649 314
)";

bool Has(const omlite::Session& session, std::string_view input) {
  return std::ranges::count(session.inputs(), input, &omlite::TensorInfo::name) > 0;
}

/// Gives an input one row of `count`, and returns that to be filled.
Result<std::span<int64_t>> Row(omlite::Session& session, const char* input, int64_t count) {
  OMLITE_TRY(session.SetInputShape(input, {1, count}));
  return session.Input<int64_t>(input);
}

/// Returns the likeliest token to follow.
Result<int64_t> Feed(omlite::Session& session, std::span<const int64_t> tokens) {
  const int64_t before = session.state_length();
  OMLITE_ASSIGN(const auto ids, Row(session, "input_ids", std::ssize(tokens)));
  std::ranges::copy(tokens, ids.begin());
  if (Has(session, "attention_mask")) {
    OMLITE_ASSIGN(const auto mask, Row(session, "attention_mask", before + std::ssize(tokens)));
    std::ranges::fill(mask, 1);
  }
  if (Has(session, "position_ids")) {
    OMLITE_ASSIGN(const auto positions, Row(session, "position_ids", std::ssize(tokens)));
    std::iota(positions.begin(), positions.end(), before);
  }
  OMLITE_TRY(session.Run());
  OMLITE_ASSIGN(const auto logits, session.Output<float>("logits"));
  const auto last = logits.last(session.OutputShape("logits")->back());
  return std::ranges::max_element(last) - last.begin();
}

Status Generate(const sample::Arguments& arguments) {
  std::vector<int64_t> tokens;
  for (const std::string& word : std::span(arguments.words).subspan(1)) {
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), tokens.emplace_back());
    if (error != std::errc() || end != word.data() + word.size())
      return sample::Failure("'" + word + "' is no token id; give whole numbers, with spaces between them");
  }
  OMLITE_ASSIGN(const omlite::Model model, omlite::Model::Open(arguments.words[0]));
  const int threads = static_cast<int>(std::clamp(arguments.Number("--threads", 2), 0.0F, 1e6F));
  OMLITE_ASSIGN(omlite::Session session, omlite::Session::Create(model, {.threads = threads}));
  const auto ids = std::ranges::find(model.inputs(), "input_ids", &omlite::TensorInfo::name);
  if (session.state_capacity() == 0 || ids == model.inputs().end() || ids->shape.size() != 2)
    return sample::Failure("the model needs input_ids and a state that grows; see generate --help");

  // A prompt may be longer than one run takes.
  int64_t next = 0;
  for (std::span<const int64_t> rest = tokens; !rest.empty();) {
    const size_t count = std::min<size_t>(rest.size(), ids->shape[1]);
    OMLITE_ASSIGN(next, Feed(session, rest.first(count)));
    rest = rest.subspan(count);
  }
  const double wanted = arguments.Number("--tokens", 32);
  for (int64_t made = 1; static_cast<double>(made) <= wanted; ++made) {
    std::printf("%s%lld", made == 1 ? "" : " ", static_cast<long long>(next));
    std::fflush(stdout);
    if (static_cast<double>(made + 1) > wanted || static_cast<float>(next) == arguments.Number("--end", -1))
      break;
    OMLITE_ASSIGN(next, Feed(session, {&next, 1}));
  }
  std::puts("");
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main(
      {kGenerateUsage, 2, SIZE_MAX, {{"--tokens", 1}, {"--end", 1}, {"--threads", 1}}, Generate}, argc, argv);
}
