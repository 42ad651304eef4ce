#pragma once

/// Marks what libomlite.so exports.
#define OMLITE_API [[gnu::visibility("default")]]
