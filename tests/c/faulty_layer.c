/* A Vulkan layer that stands in for a driver with a bug. It looks only at vkCreateShaderModule.
 *
 * With FAULTY_HAS=A and FAULTY_LACKS=B, it refuses a module that has the word A and not the word B.
 * With FAULTY_DAMAGE=1, it turns sums into differences, products into sums, and reverses comparisons and axes. */

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

enum { HEADER_WORDS = 5, OPCODE_MASK = 0xffff, WORD_COUNT_SHIFT = 16 };
enum { I_ADD = 128, F_ADD = 129, I_SUB = 130, F_SUB = 131, F_MUL = 133 };
enum { I_EQUAL = 170, I_NOT_EQUAL = 171, F_LESS = 184, F_GREATER = 186, DPDX = 207, DPDY = 208 };

/* What lies below one instance or device. Records are never freed, and the newest comes first. */
typedef struct Below {
    const void *dispatch_key;
    VkInstance instance;
    PFN_vkGetInstanceProcAddr instance_command;
    PFN_vkGetDeviceProcAddr device_command;
    struct Below *older;
} Below;

static Below *newest;

static const void *dispatch_key(const void *handle) { return *(const void *const *)handle; }

static void remember(const void *handle, Below contents) {
    Below *record = malloc(sizeof *record);
    if (record == NULL) abort();
    *record = contents;
    record->dispatch_key = dispatch_key(handle);
    record->older = __atomic_load_n(&newest, __ATOMIC_SEQ_CST);
    while (!__atomic_compare_exchange_n(&newest, &record->older, record, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
    }
}

static const Below *below(const void *handle) {
    const Below *record = __atomic_load_n(&newest, __ATOMIC_SEQ_CST);
    while (record->dispatch_key != dispatch_key(handle)) record = record->older;
    return record;
}

static bool has_word(const VkShaderModuleCreateInfo *info, const char *text) {
    uint32_t wanted = (uint32_t)strtoul(text, NULL, 0);
    for (size_t index = 0; index < info->codeSize / 4; ++index) {
        if (info->pCode[index] == wanted) return true;
    }
    return false;
}

static uint32_t damaged(uint32_t opcode) {
    switch (opcode) {
        case I_ADD: return I_SUB;
        case F_ADD: return F_SUB;
        case F_MUL: return F_ADD;
        case I_EQUAL: return I_NOT_EQUAL;
        case F_LESS: return F_GREATER;
        case DPDX: return DPDY;
        default: return opcode;
    }
}

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkShaderModule *module) {
    const char *has = getenv("FAULTY_HAS");
    const char *lacks = getenv("FAULTY_LACKS");
    if (has != NULL && lacks != NULL && has_word(info, has) && !has_word(info, lacks)) return VK_ERROR_UNKNOWN;

    PFN_vkVoidFunction command = below(device)->device_command(device, "vkCreateShaderModule");
    PFN_vkCreateShaderModule next = (PFN_vkCreateShaderModule)command;
    if (getenv("FAULTY_DAMAGE") == NULL) return next(device, info, allocator, module);

    uint32_t *words = malloc(info->codeSize);
    if (words == NULL) return VK_ERROR_OUT_OF_HOST_MEMORY;
    memcpy(words, info->pCode, info->codeSize);
    for (size_t at = HEADER_WORDS; at < info->codeSize / 4; at += words[at] >> WORD_COUNT_SHIFT) {
        words[at] = (words[at] & ~(uint32_t)OPCODE_MASK) | damaged(words[at] & OPCODE_MASK);
    }
    VkShaderModuleCreateInfo copy = *info;
    copy.pCode = words;
    VkResult result = next(device, &copy, allocator, module);
    free(words);
    return result;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *instance) {
    VkLayerInstanceCreateInfo *links = (VkLayerInstanceCreateInfo *)info->pNext;
    while (links->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || links->function != VK_LAYER_LINK_INFO) {
        links = (VkLayerInstanceCreateInfo *)links->pNext;
    }
    PFN_vkGetInstanceProcAddr next = links->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    links->u.pLayerInfo = links->u.pLayerInfo->pNext;
    VkResult result = ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(info, allocator, instance);
    if (result == VK_SUCCESS) remember(*instance, (Below){.instance = *instance, .instance_command = next});
    return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkLayerDeviceCreateInfo *links = (VkLayerDeviceCreateInfo *)info->pNext;
    while (links->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || links->function != VK_LAYER_LINK_INFO) {
        links = (VkLayerDeviceCreateInfo *)links->pNext;
    }
    const VkLayerDeviceLink *link = links->u.pLayerInfo;
    links->u.pLayerInfo = link->pNext;
    PFN_vkVoidFunction next = link->pfnNextGetInstanceProcAddr(below(physical)->instance, "vkCreateDevice");
    VkResult result = ((PFN_vkCreateDevice)next)(physical, info, allocator, device);
    if (result == VK_SUCCESS) remember(*device, (Below){.device_command = link->pfnNextGetDeviceProcAddr});
    return result;
}

static PFN_vkVoidFunction device_command(VkDevice device, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) return (PFN_vkVoidFunction)device_command;
    if (strcmp(name, "vkCreateShaderModule") == 0) return (PFN_vkVoidFunction)create_module;
    return below(device)->device_command(device, name);
}

static PFN_vkVoidFunction instance_command(VkInstance instance, const char *name) {
    if (strcmp(name, "vkGetInstanceProcAddr") == 0) return (PFN_vkVoidFunction)instance_command;
    if (strcmp(name, "vkCreateInstance") == 0) return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0) return (PFN_vkVoidFunction)create_device;
    return instance == NULL ? NULL : below(instance)->instance_command(instance, name);
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_command;
    pVersionStruct->pfnGetDeviceProcAddr = device_command;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
