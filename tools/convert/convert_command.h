#pragma once

namespace omlite::tools {

/// The whole of atc-lite's main(). Its last line says how it went, in the words that scripts for atc look
/// for.
int RunAtcLite(int argc, const char* const* argv);

}  // namespace omlite::tools
