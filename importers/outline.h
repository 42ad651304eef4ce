#pragma once

#include <cstddef>
#include <span>

namespace omlite::importer {

/// Refuses a ModelProto of at most 2 GB that has too many nodes or nests its graphs too deeply. It looks at
/// the bytes alone, before a parser spends memory on them, and leaves any damage for that to find.
void CheckOutline(std::span<const std::byte> bytes);

}  // namespace omlite::importer
