// Creates a compute pipeline for each variant of each operation, on the first Vulkan device.
#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstdlib>

#include "load_shader.h"

namespace {

void check(VkResult result, const char *task) {
    if (result >= VK_SUCCESS) return;
    std::fprintf(stderr, "cannot %s: VkResult %d\n", task, result);
    std::exit(EXIT_FAILURE);
}

class Backend {
public:
    Backend() {
        const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
        check(vkCreateInstance(&info, nullptr, &instance), "create an instance");
        create_device();
        create_layout();
    }

    Backend(const Backend &) = delete;
    Backend &operator=(const Backend &) = delete;

    ~Backend() {
        for (VkPipeline pipeline : pipelines) vkDestroyPipeline(device, pipeline, nullptr);
        vkDestroyPipelineLayout(device, layout, nullptr);
        vkDestroyDescriptorSetLayout(device, buffers, nullptr);
        vkDestroyDevice(device, nullptr);
        vkDestroyInstance(instance, nullptr);
    }

    void create_pipeline(const char *name, size_t entry) {
        const std::vector<uint32_t> code = load_shader(entry);
        VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
        module.codeSize = code.size() * sizeof code[0];
        module.pCode = code.data();

        VkComputePipelineCreateInfo info{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
        info.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
        info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
        info.stage.pName = "main";
        info.layout = layout;
        check(vkCreateShaderModule(device, &module, nullptr, &info.stage.module), "create a shader module");
        check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipelines.emplace_back()),
              "create a pipeline");
        vkDestroyShaderModule(device, info.stage.module, nullptr);
        std::printf("%s: %zu bytes\n", name, module.codeSize);
    }

private:
    void create_device() {
        uint32_t count = 1;
        VkPhysicalDevice first;
        check(vkEnumeratePhysicalDevices(instance, &count, &first), "list the devices");
        if (count == 0) check(VK_ERROR_INITIALIZATION_FAILED, "find a device");

        const float priority = 1;
        VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO};
        queue.queueCount = 1;
        queue.pQueuePriorities = &priority;
        VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
        info.queueCreateInfoCount = 1;
        info.pQueueCreateInfos = &queue;
        check(vkCreateDevice(first, &info, nullptr, &device), "create a device");
    }

    // Every operation takes three buffers and the length of a side.
    void create_layout() {
        VkDescriptorSetLayoutBinding bindings[3];
        for (uint32_t binding = 0; binding < 3; binding++) {
            bindings[binding] = {binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
        }
        VkDescriptorSetLayoutCreateInfo set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
        set.bindingCount = 3;
        set.pBindings = bindings;
        check(vkCreateDescriptorSetLayout(device, &set, nullptr, &buffers), "create a set layout");

        const VkPushConstantRange side{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
        VkPipelineLayoutCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
        info.setLayoutCount = 1;
        info.pSetLayouts = &buffers;
        info.pushConstantRangeCount = 1;
        info.pPushConstantRanges = &side;
        check(vkCreatePipelineLayout(device, &info, nullptr, &layout), "create a pipeline layout");
    }

    VkInstance instance;
    VkDevice device;
    VkDescriptorSetLayout buffers;
    VkPipelineLayout layout;
    std::vector<VkPipeline> pipelines;
};

}  // namespace

// With one array for each shader, this would paste NAME##_data and NAME##_len. A wrong name still fails to compile.
#define CREATE_PIPELINE(NAME) backend.create_pipeline(#NAME, shaders_##NAME##_spv)

#define CREATE_VARIANTS(OPERATION)    \
    CREATE_PIPELINE(OPERATION##_f32); \
    CREATE_PIPELINE(OPERATION##_i32); \
    CREATE_PIPELINE(OPERATION##_u32)

int main() {
    Backend backend;
    CREATE_VARIANTS(mini_add);
    CREATE_VARIANTS(mini_matmul);
}
