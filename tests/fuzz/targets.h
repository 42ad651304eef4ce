#pragma once

// What the fuzzers do with an input. The ordinary tests replay stored inputs through the same functions.

#include <chrono>
#include <string>
#include <string_view>

#include "omlite/base/status.h"

namespace omlite::fuzz {

struct Outcome {
  Status verdict;     ///< What omlite said of the input. A refusal is no fault.
  std::string fault;  ///< A promise that omlite broke without crashing; empty if there is none.
};

/// How long one run of a model may take.
using Patience = std::chrono::milliseconds;

/// Puts the checksums right, loads the file, and runs it if it is small.
Outcome TryOm(std::string_view input, Patience patience);
/// Assembles the text, and holds the program to its round trip and to two profiles' rules.
Outcome TryAssembler(std::string_view input, Patience patience);
/// Converts the model with the options that its length selects, and runs the result.
Outcome TryOnnx(std::string_view input, Patience patience);
/// Parses the file, and holds the tensor to its round trip.
Outcome TryNpy(std::string_view input, Patience patience);
/// The first line says what follows: "flags" (atc-lite's, one on each line), or a file for "aipp", "profile",
/// "keep_dtype", "switches" or "singleop". What parses is used to convert a small model.
Outcome TryFlags(std::string_view input, Patience patience);

}  // namespace omlite::fuzz
