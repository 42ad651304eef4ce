#pragma once

// What the handles of acl_dvpp.h stand for.

#include "omlite/ascend/acl/streams.h"
#include "omlite/ascend/dvpp/picture.h"

namespace omlite::dvpp {

struct Description {
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;
};

struct Channel : Description {
  static constexpr const char* kName = "channel description";

  std::optional<uint64_t> id;  ///< While it is created.
  uint32_t modes = DVPP_CHNMODE_VPC | DVPP_CHNMODE_JPEGD | DVPP_CHNMODE_JPEGE | DVPP_CHNMODE_PNGD;
};

struct PictureDesc : Description {
  static constexpr const char* kName = "picture description";

  PictureFields Copy() {
    const std::lock_guard lock(mutex);
    return fields;
  }

  std::mutex mutex;  ///< A decoder writes the fields from its stream's thread.
  PictureFields fields;
};

struct PictureBatch : Description {
  static constexpr const char* kName = "batch description";

  std::vector<acldvppPicDesc*> pictures;
};

struct RoiConfig : Description {
  static constexpr const char* kName = "area";

  uint32_t left = 0;
  uint32_t right = 0;
  uint32_t top = 0;
  uint32_t bottom = 0;
};

struct ResizeConfig : Description {
  static constexpr const char* kName = "resize configuration";

  uint32_t interpolation = 0;
};

struct BorderConfig : Description, Border {
  static constexpr const char* kName = "border configuration";
};

struct JpegeConfig : Description {
  static constexpr const char* kName = "encoder configuration";

  uint32_t level = 0;
};

/// The stream for a call on this channel. Fails unless the channel has been created, and in check mode unless
/// it has the mode.
std::shared_ptr<acl::DeviceStream> StreamFor(const acldvppChannelDesc* channel, acldvppChannelMode mode,
                                             aclrtStream stream);

}  // namespace omlite::dvpp
