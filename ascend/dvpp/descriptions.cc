#include "omlite/ascend/dvpp/descriptions.h"

namespace omlite::dvpp {
namespace {

using acl::Fail;
using acl::Guard;
using acl::GuardValue;
using acl::Handles;

template <typename T, typename Handle>
Handle* CreateDescription(const char* function, const T& first = {}) {
  return GuardValue(function, [&] { return Handles<T>::template Add<Handle>(std::make_shared<T>(first)); });
}

template <typename T>
aclError DestroyDescription(const char* function, const void* handle) {
  return Guard(function, [&] { Handles<T>::Remove(handle); });
}

template <typename T, typename Member, typename Value>
aclError SetField(const char* function, const void* handle, Member member, Value value,
                  uint32_t most = UINT32_MAX) {
  return Guard(function, [&] {
    const auto number = static_cast<uint32_t>(value);
    if (number > most)
      Fail(ACL_ERROR_INVALID_PARAM, "the value is %u; it must be from 0 to %u", number, most);
    (*Handles<T>::Get(handle)).*member = value;
  });
}

template <typename T, typename Member>
auto GetField(const char* function, const void* handle, Member member) {
  return GuardValue(function, [&] { return (*Handles<T>::Get(handle)).*member; });
}

template <typename Value>
aclError SetPictureField(const char* function, acldvppPicDesc* handle, Value PictureFields::* member,
                         Value value) {
  return Guard(function, [&] {
    const auto picture = Handles<PictureDesc>::Get(handle);
    const std::lock_guard lock(picture->mutex);
    picture->fields.*member = value;
  });
}

template <typename Value>
Value GetPictureField(const char* function, const acldvppPicDesc* handle, Value PictureFields::* member) {
  return GuardValue(function, [&] { return Handles<PictureDesc>::Get(handle)->Copy().*member; });
}

acldvppPicDesc* AddPictureDesc() {
  return Handles<PictureDesc>::Add<acldvppPicDesc>(std::make_shared<PictureDesc>());
}

std::shared_ptr<Channel> CreatedChannel(const acldvppChannelDesc* handle) {
  auto channel = Handles<Channel>::Get(handle);
  if (!channel->id)
    Fail(ACL_ERROR_INVALID_PARAM, "the channel does not exist; call acldvppCreateChannel first");
  return channel;
}

double& ColourOf(BorderConfig& border, uint32_t index) {
  if (index >= border.colour.size())
    Fail(ACL_ERROR_INVALID_PARAM, "the index is %u; it must be from 0 to 3", index);
  return border.colour[index];
}

}  // namespace

std::shared_ptr<acl::DeviceStream> StreamFor(const acldvppChannelDesc* channel, acldvppChannelMode mode,
                                             aclrtStream stream) {
  if ((CreatedChannel(channel)->modes & mode) == 0 && acl::CurrentSettings()->check)
    Fail(ACL_ERROR_INVALID_PARAM, "acldvppSetChannelDescMode left out the mode %d, which this call needs",
         mode);
  return acl::DeviceStream::InCurrentContext(stream);
}

}  // namespace omlite::dvpp

using namespace omlite::dvpp;

extern "C" {

acldvppChannelDesc* acldvppCreateChannelDesc() {
  return CreateDescription<Channel, acldvppChannelDesc>(__func__);
}
aclError acldvppDestroyChannelDesc(acldvppChannelDesc* handle) {
  return DestroyDescription<Channel>(__func__, handle);
}
aclError acldvppSetChannelDescMode(acldvppChannelDesc* handle, uint32_t value) {
  return SetField<Channel>(__func__, handle, &Channel::modes, value, 15);
}

aclError acldvppCreateChannel(acldvppChannelDesc* handle) {
  static std::atomic<uint64_t> made = 0;
  return Guard(__func__, [&] {
    omlite::acl::CurrentContext();
    const auto channel = Handles<Channel>::Get(handle);
    if (channel->id) Fail(ACL_ERROR_INVALID_PARAM, "the description has a channel already");
    channel->id = made++;
  });
}

aclError acldvppDestroyChannel(acldvppChannelDesc* handle) {
  return Guard(__func__, [&] { CreatedChannel(handle)->id.reset(); });
}

uint64_t acldvppGetChannelDescChannelId(const acldvppChannelDesc* handle) {
  return GuardValue(__func__, [&] { return CreatedChannel(handle)->id.value_or(0); });
}

acldvppPicDesc* acldvppCreatePicDesc() {
  return GuardValue(__func__, [] { return AddPictureDesc(); });
}
aclError acldvppDestroyPicDesc(acldvppPicDesc* handle) {
  return DestroyDescription<PictureDesc>(__func__, handle);
}
aclError acldvppSetPicDescData(acldvppPicDesc* handle, void* value) {
  return SetPictureField(__func__, handle, &PictureFields::data, value);
}
void* acldvppGetPicDescData(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::data);
}
aclError acldvppSetPicDescSize(acldvppPicDesc* handle, uint32_t value) {
  return SetPictureField(__func__, handle, &PictureFields::size, value);
}
uint32_t acldvppGetPicDescSize(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::size);
}
aclError acldvppSetPicDescFormat(acldvppPicDesc* handle, acldvppPixelFormat value) {
  return SetPictureField(__func__, handle, &PictureFields::format, value);
}
acldvppPixelFormat acldvppGetPicDescFormat(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::format);
}
aclError acldvppSetPicDescWidth(acldvppPicDesc* handle, uint32_t value) {
  return SetPictureField(__func__, handle, &PictureFields::width, value);
}
uint32_t acldvppGetPicDescWidth(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::width);
}
aclError acldvppSetPicDescHeight(acldvppPicDesc* handle, uint32_t value) {
  return SetPictureField(__func__, handle, &PictureFields::height, value);
}
uint32_t acldvppGetPicDescHeight(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::height);
}
aclError acldvppSetPicDescWidthStride(acldvppPicDesc* handle, uint32_t value) {
  return SetPictureField(__func__, handle, &PictureFields::width_stride, value);
}
uint32_t acldvppGetPicDescWidthStride(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::width_stride);
}
aclError acldvppSetPicDescHeightStride(acldvppPicDesc* handle, uint32_t value) {
  return SetPictureField(__func__, handle, &PictureFields::height_stride, value);
}
uint32_t acldvppGetPicDescHeightStride(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::height_stride);
}
aclError acldvppSetPicDescRetCode(acldvppPicDesc* handle, uint32_t value) {
  return SetPictureField(__func__, handle, &PictureFields::ret_code, value);
}
uint32_t acldvppGetPicDescRetCode(const acldvppPicDesc* handle) {
  return GetPictureField(__func__, handle, &PictureFields::ret_code);
}

acldvppBatchPicDesc* acldvppCreateBatchPicDesc(uint32_t size) {
  constexpr uint32_t kMostPictures = 65536;
  return GuardValue(__func__, [&] {
    if (size == 0 || size > kMostPictures)
      Fail(ACL_ERROR_INVALID_PARAM, "batchSize is %u; it must be from 1 to %u", size, kMostPictures);
    auto batch = std::make_shared<PictureBatch>();
    batch->pictures.resize(size);
    for (acldvppPicDesc*& picture : batch->pictures) picture = AddPictureDesc();
    return Handles<PictureBatch>::Add<acldvppBatchPicDesc>(std::move(batch));
  });
}

aclError acldvppDestroyBatchPicDesc(acldvppBatchPicDesc* handle) {
  return Guard(__func__, [&] {
    const auto batch = Handles<PictureBatch>::Remove(handle);
    for (const acldvppPicDesc* picture : batch->pictures) Handles<PictureDesc>::Forget(picture);
  });
}

acldvppPicDesc* acldvppGetPicDesc(acldvppBatchPicDesc* handle, uint32_t index) {
  return GuardValue(__func__, [&] {
    const auto batch = Handles<PictureBatch>::Get(handle);
    if (index >= batch->pictures.size())
      Fail(ACL_ERROR_INVALID_PARAM, "the batch has no picture %u; it has %zu", index, batch->pictures.size());
    return batch->pictures[index];
  });
}

acldvppRoiConfig* acldvppCreateRoiConfig(uint32_t left, uint32_t right, uint32_t top, uint32_t bottom) {
  return CreateDescription<RoiConfig, acldvppRoiConfig>(__func__, {{}, left, right, top, bottom});
}
aclError acldvppDestroyRoiConfig(acldvppRoiConfig* handle) {
  return DestroyDescription<RoiConfig>(__func__, handle);
}
aclError acldvppSetRoiConfig(acldvppRoiConfig* handle, uint32_t left, uint32_t right, uint32_t top,
                             uint32_t bottom) {
  return Guard(__func__, [&] { *Handles<RoiConfig>::Get(handle) = {{}, left, right, top, bottom}; });
}
aclError acldvppSetRoiConfigLeft(acldvppRoiConfig* handle, uint32_t value) {
  return SetField<RoiConfig>(__func__, handle, &RoiConfig::left, value);
}
aclError acldvppSetRoiConfigRight(acldvppRoiConfig* handle, uint32_t value) {
  return SetField<RoiConfig>(__func__, handle, &RoiConfig::right, value);
}
aclError acldvppSetRoiConfigTop(acldvppRoiConfig* handle, uint32_t value) {
  return SetField<RoiConfig>(__func__, handle, &RoiConfig::top, value);
}
aclError acldvppSetRoiConfigBottom(acldvppRoiConfig* handle, uint32_t value) {
  return SetField<RoiConfig>(__func__, handle, &RoiConfig::bottom, value);
}

acldvppResizeConfig* acldvppCreateResizeConfig() {
  return CreateDescription<ResizeConfig, acldvppResizeConfig>(__func__);
}
aclError acldvppDestroyResizeConfig(acldvppResizeConfig* handle) {
  return DestroyDescription<ResizeConfig>(__func__, handle);
}
aclError acldvppSetResizeConfigInterpolation(acldvppResizeConfig* handle, uint32_t value) {
  return SetField<ResizeConfig>(__func__, handle, &ResizeConfig::interpolation, value, 5);
}
uint32_t acldvppGetResizeConfigInterpolation(const acldvppResizeConfig* handle) {
  return GetField<ResizeConfig>(__func__, handle, &ResizeConfig::interpolation);
}

acldvppBorderConfig* acldvppCreateBorderConfig() {
  return CreateDescription<BorderConfig, acldvppBorderConfig>(__func__);
}
aclError acldvppDestroyBorderConfig(acldvppBorderConfig* handle) {
  return DestroyDescription<BorderConfig>(__func__, handle);
}
aclError acldvppSetBorderConfigBorderType(acldvppBorderConfig* handle, acldvppBorderType value) {
  return SetField<BorderConfig>(__func__, handle, &BorderConfig::type, value, BORDER_REFLECT_101);
}
acldvppBorderType acldvppGetBorderConfigBorderType(const acldvppBorderConfig* handle) {
  return GetField<BorderConfig>(__func__, handle, &BorderConfig::type);
}
aclError acldvppSetBorderConfigLeft(acldvppBorderConfig* handle, uint32_t value) {
  return SetField<BorderConfig>(__func__, handle, &BorderConfig::left, value);
}
uint32_t acldvppGetBorderConfigLeft(const acldvppBorderConfig* handle) {
  return GetField<BorderConfig>(__func__, handle, &BorderConfig::left);
}
aclError acldvppSetBorderConfigRight(acldvppBorderConfig* handle, uint32_t value) {
  return SetField<BorderConfig>(__func__, handle, &BorderConfig::right, value);
}
uint32_t acldvppGetBorderConfigRight(const acldvppBorderConfig* handle) {
  return GetField<BorderConfig>(__func__, handle, &BorderConfig::right);
}
aclError acldvppSetBorderConfigTop(acldvppBorderConfig* handle, uint32_t value) {
  return SetField<BorderConfig>(__func__, handle, &BorderConfig::top, value);
}
uint32_t acldvppGetBorderConfigTop(const acldvppBorderConfig* handle) {
  return GetField<BorderConfig>(__func__, handle, &BorderConfig::top);
}
aclError acldvppSetBorderConfigBottom(acldvppBorderConfig* handle, uint32_t value) {
  return SetField<BorderConfig>(__func__, handle, &BorderConfig::bottom, value);
}
uint32_t acldvppGetBorderConfigBottom(const acldvppBorderConfig* handle) {
  return GetField<BorderConfig>(__func__, handle, &BorderConfig::bottom);
}

aclError acldvppSetBorderConfigValue(acldvppBorderConfig* handle, uint32_t index, double value) {
  return Guard(__func__, [&] {
    if (!(value >= 0 && value <= UINT8_MAX))
      Fail(ACL_ERROR_INVALID_PARAM, "the value is %g; it must be from 0 to 255", value);
    ColourOf(*Handles<BorderConfig>::Get(handle), index) = value;
  });
}

double acldvppGetBorderConfigValue(const acldvppBorderConfig* handle, uint32_t index) {
  return GuardValue(__func__, [&] { return ColourOf(*Handles<BorderConfig>::Get(handle), index); });
}

acldvppJpegeConfig* acldvppCreateJpegeConfig() {
  return CreateDescription<JpegeConfig, acldvppJpegeConfig>(__func__);
}
aclError acldvppDestroyJpegeConfig(acldvppJpegeConfig* handle) {
  return DestroyDescription<JpegeConfig>(__func__, handle);
}
aclError acldvppSetJpegeConfigLevel(acldvppJpegeConfig* handle, uint32_t value) {
  return SetField<JpegeConfig>(__func__, handle, &JpegeConfig::level, value, 100);
}
uint32_t acldvppGetJpegeConfigLevel(const acldvppJpegeConfig* handle) {
  return GetField<JpegeConfig>(__func__, handle, &JpegeConfig::level);
}

}  // extern "C"
