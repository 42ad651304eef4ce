#include "omlite/compiler/plugin.h"

#include <dlfcn.h>

#include "omlite/base/error.h"

namespace omlite {

Result<std::vector<CustomOperator>> LoadPlugin(const std::string& path) {
  // Without a slash, dlopen would search the system's libraries.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return Error(Code::kIo, "cannot load the plug-in: {}", dlerror());
  using Entry = int (*)(int, std::vector<CustomOperator>*);
  const auto entry = reinterpret_cast<Entry>(dlsym(library, "omlite_plugin_operators"));
  if (entry == nullptr) {
    return Error(Code::kInvalidArgument, "{} is not an omlite plug-in; list its operators with OMLITE_PLUGIN",
                 path);
  }
  std::vector<CustomOperator> operators;
  if (const int interface = entry(kPluginInterface, &operators); interface != kPluginInterface) {
    return Error(Code::kInvalidArgument,
                 "{} has plug-in interface {}, and this omlite has {}; build it again", path, interface,
                 kPluginInterface);
  }
  return operators;
}

}  // namespace omlite
