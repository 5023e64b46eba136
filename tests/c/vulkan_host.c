/* A Vulkan program that hands shaders to the driver in each way that there is, runs them, and prints what they write.
 *
 * usage: vulkan_host THREADS WAY FILE [WAY FILE]...
 *
 * Each thread has an instance and a device of its own, and takes every pair. A shader writes one number to the buffer
 * whose address is its push constant. */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MUST(call) must((call), #call)
#define LOAD(name) PFN_##name name = (PFN_##name)vkGetDeviceProcAddr(host->device, #name)

/* The result is at the start of the buffer, and the shader binding table follows it. */
enum { TABLE_OFFSET = 256, HANDLE_BYTES = 32, BUFFER_BYTES = 512, MAX_THREADS = 8, MAX_WORDS = 4096 };

typedef struct {
    VkInstance instance;
    VkDevice device;
    VkQueue queue;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDeviceAddress address;
    void *mapped;
    VkPipelineLayout layout;
    VkCommandPool pool;
    VkCommandBuffer commands;
} Host;

static const VkPushConstantRange push_range = {VK_SHADER_STAGE_ALL, 0, sizeof(VkDeviceAddress)};

static void must(VkResult result, const char *call) {
    if (result < VK_SUCCESS) {
        fprintf(stderr, "%s gives %d\n", call, result);
        exit(1);
    }
}

static void open_device(Host *host) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_4};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    MUST(vkCreateInstance(&instance, NULL, &host->instance));
    uint32_t one = 1;
    VkPhysicalDevice physical;
    MUST(vkEnumeratePhysicalDevices(host->instance, &one, &physical));

    VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, .rayTracingPipeline = VK_TRUE};
    VkPhysicalDeviceShaderObjectFeaturesEXT objects = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, &rays, VK_TRUE};
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, &objects, VK_TRUE};
    VkPhysicalDeviceMaintenance5Features chained_code = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES, &libraries, VK_TRUE};
    VkPhysicalDeviceDynamicRenderingFeatures rendering = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, &chained_code, VK_TRUE};
    VkPhysicalDeviceBufferDeviceAddressFeatures addresses = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, &rendering, VK_TRUE, VK_FALSE, VK_FALSE};
    VkPhysicalDeviceFeatures features = {.vertexPipelineStoresAndAtomics = VK_TRUE};
    const char *extensions[] = {
        "VK_EXT_graphics_pipeline_library", "VK_EXT_shader_object",    "VK_KHR_acceleration_structure",
        "VK_KHR_deferred_host_operations",  "VK_KHR_pipeline_library", "VK_KHR_ray_tracing_pipeline"};
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &addresses,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = COUNT(extensions),
                                 .ppEnabledExtensionNames = extensions,
                                 .pEnabledFeatures = &features};
    MUST(vkCreateDevice(physical, &device, NULL, &host->device));
    vkGetDeviceQueue(host->device, 0, 0, &host->queue);

    if (vkGetDeviceProcAddr(host->device, "vkCreateRayTracingPipelinesNV") != NULL) {
        must(VK_ERROR_UNKNOWN, "looking up a command that is not enabled");
    }
}

/* lavapipe's first type of memory is visible to the host. */
static void make_buffer(Host *host) {
    VkBufferCreateInfo buffer = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = BUFFER_BYTES,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR};
    MUST(vkCreateBuffer(host->device, &buffer, NULL, &host->buffer));
    VkMemoryAllocateFlagsInfo addressable = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressable, BUFFER_BYTES, 0};
    MUST(vkAllocateMemory(host->device, &memory, NULL, &host->memory));
    MUST(vkBindBufferMemory(host->device, host->buffer, host->memory, 0));
    MUST(vkMapMemory(host->device, host->memory, 0, VK_WHOLE_SIZE, 0, &host->mapped));
    VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, host->buffer};
    host->address = vkGetBufferDeviceAddress(host->device, &address);
}

static void open_host(Host *host) {
    open_device(host);
    make_buffer(host);
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &push_range};
    MUST(vkCreatePipelineLayout(host->device, &layout, NULL, &host->layout));
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    MUST(vkCreateCommandPool(host->device, &pool, NULL, &host->pool));
}

static void close_host(const Host *host) {
    vkDestroyCommandPool(host->device, host->pool, NULL);
    vkDestroyPipelineLayout(host->device, host->layout, NULL);
    vkDestroyBuffer(host->device, host->buffer, NULL);
    vkFreeMemory(host->device, host->memory, NULL);
    vkDestroyDevice(host->device, NULL);
    vkDestroyInstance(host->instance, NULL);
}

static void begin(Host *host) {
    VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = host->pool, .commandBufferCount = 1};
    MUST(vkAllocateCommandBuffers(host->device, &commands, &host->commands));
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    MUST(vkBeginCommandBuffer(host->commands, &info));
    vkCmdPushConstants(host->commands, host->layout, VK_SHADER_STAGE_ALL, 0, sizeof host->address, &host->address);
}

static void submit(const Host *host) {
    MUST(vkEndCommandBuffer(host->commands));
    VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &host->commands};
    MUST(vkQueueSubmit(host->queue, 1, &info, VK_NULL_HANDLE));
    MUST(vkQueueWaitIdle(host->queue));
}

static VkPipelineShaderStageCreateInfo stage_with(VkShaderStageFlagBits kind, const void *chain) {
    return (VkPipelineShaderStageCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .pNext = chain, .stage = kind, .pName = "main"};
}

static void dispatch(const Host *host, const VkPipelineShaderStageCreateInfo *stage) {
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = *stage, .layout = host->layout};
    VkPipeline pipeline;
    MUST(vkCreateComputePipelines(host->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkCmdBindPipeline(host->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(host->commands, 1, 1, 1);
    submit(host);
    vkDestroyPipeline(host->device, pipeline, NULL);
}

static void by_module(const Host *host, const VkShaderModuleCreateInfo *code) {
    VkPipelineShaderStageCreateInfo stage = stage_with(VK_SHADER_STAGE_COMPUTE_BIT, NULL);
    MUST(vkCreateShaderModule(host->device, code, NULL, &stage.module));
    dispatch(host, &stage);
    vkDestroyShaderModule(host->device, stage.module, NULL);
}

/* Another structure stands before the code. */
static void by_compute_stage(const Host *host, const VkShaderModuleCreateInfo *code) {
    VkPipelineRobustnessCreateInfo robustness = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO, .pNext = code};
    VkPipelineShaderStageCreateInfo stage = stage_with(VK_SHADER_STAGE_COMPUTE_BIT, &robustness);
    dispatch(host, &stage);
}

static void by_shader_object(const Host *host, const VkShaderModuleCreateInfo *code) {
    LOAD(vkCreateShadersEXT);
    LOAD(vkCmdBindShadersEXT);
    LOAD(vkDestroyShaderEXT);
    VkShaderCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                  .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                  .codeSize = code->codeSize,
                                  .pCode = code->pCode,
                                  .pName = "main",
                                  .pushConstantRangeCount = 1,
                                  .pPushConstantRanges = &push_range};
    VkShaderEXT shader;
    MUST(vkCreateShadersEXT(host->device, 1, &info, NULL, &shader));
    vkCmdBindShadersEXT(host->commands, 1, &info.stage, &shader);
    vkCmdDispatch(host->commands, 1, 1, 1);
    submit(host);
    vkDestroyShaderEXT(host->device, shader, NULL);
}

/* A pipeline, or a library, that runs a vertex shader on points and draws nothing. */
static VkPipeline graphics_pipeline(const Host *host, const VkShaderModuleCreateInfo *code, const void *chain,
                                    VkPipelineCreateFlags flags) {
    VkPipelineShaderStageCreateInfo stage = stage_with(VK_SHADER_STAGE_VERTEX_BIT, code);
    VkPipelineVertexInputStateCreateInfo input = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo points = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
    VkPipelineRasterizationStateCreateInfo discard = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
        .rasterizerDiscardEnable = VK_TRUE,
        .lineWidth = 1};
    VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .pNext = chain,
                                         .flags = flags,
                                         .stageCount = code != NULL,
                                         .pStages = &stage,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &points,
                                         .pRasterizationState = &discard,
                                         .layout = host->layout};
    VkPipeline pipeline;
    MUST(vkCreateGraphicsPipelines(host->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static void draw(const Host *host, VkPipeline pipeline) {
    VkRenderingInfo rendering = {
        .sType = VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = {{0, 0}, {1, 1}}, .layerCount = 1};
    vkCmdBeginRendering(host->commands, &rendering);
    vkCmdBindPipeline(host->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(host->commands, 1, 1, 0, 0);
    vkCmdEndRendering(host->commands);
    submit(host);
    vkDestroyPipeline(host->device, pipeline, NULL);
}

static void by_graphics_stage(const Host *host, const VkShaderModuleCreateInfo *code) {
    draw(host, graphics_pipeline(host, code, NULL, 0));
}

static void by_library(const Host *host, const VkShaderModuleCreateInfo *code) {
    VkGraphicsPipelineLibraryCreateInfoEXT part = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT};
    VkPipeline libraries[2];
    part.flags = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
    libraries[0] = graphics_pipeline(host, NULL, &part, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
    part.flags = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
    libraries[1] = graphics_pipeline(host, code, &part, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);

    VkPipelineLibraryCreateInfoKHR link = {
        VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, COUNT(libraries), libraries};
    draw(host, graphics_pipeline(host, NULL, &link, 0));
    for (size_t index = 0; index < COUNT(libraries); ++index) vkDestroyPipeline(host->device, libraries[index], NULL);
}

static void by_ray_tracing_stage(const Host *host, const VkShaderModuleCreateInfo *code) {
    LOAD(vkCreateRayTracingPipelinesKHR);
    LOAD(vkGetRayTracingShaderGroupHandlesKHR);
    LOAD(vkCmdTraceRaysKHR);
    VkPipelineShaderStageCreateInfo stage = stage_with(VK_SHADER_STAGE_RAYGEN_BIT_KHR, code);
    VkRayTracingShaderGroupCreateInfoKHR group = {.sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                  .closestHitShader = VK_SHADER_UNUSED_KHR,
                                                  .anyHitShader = VK_SHADER_UNUSED_KHR,
                                                  .intersectionShader = VK_SHADER_UNUSED_KHR};
    VkRayTracingPipelineCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                              .stageCount = 1,
                                              .pStages = &stage,
                                              .groupCount = 1,
                                              .pGroups = &group,
                                              .layout = host->layout};
    VkPipeline pipeline;
    MUST(vkCreateRayTracingPipelinesKHR(host->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    char *table = (char *)host->mapped + TABLE_OFFSET;
    MUST(vkGetRayTracingShaderGroupHandlesKHR(host->device, pipeline, 0, 1, HANDLE_BYTES, table));

    VkStridedDeviceAddressRegionKHR generator = {host->address + TABLE_OFFSET, HANDLE_BYTES, HANDLE_BYTES};
    VkStridedDeviceAddressRegionKHR none = {0, 0, 0};
    vkCmdBindPipeline(host->commands, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
    vkCmdTraceRaysKHR(host->commands, &generator, &none, &none, &none, 1, 1, 1);
    submit(host);
    vkDestroyPipeline(host->device, pipeline, NULL);
}

static const struct {
    const char *name;
    void (*run)(const Host *, const VkShaderModuleCreateInfo *);
} ways[] = {{"module", by_module},           {"compute", by_compute_stage}, {"object", by_shader_object},
            {"graphics", by_graphics_stage}, {"library", by_library},       {"rays", by_ray_tracing_stage}};

static void take(Host *host, const char *way, const char *path) {
    uint32_t words[MAX_WORDS];
    FILE *file = fopen(path, "rb");
    if (file == NULL) exit(2);
    size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, size, words};

    uint32_t *result = host->mapped;
    *result = 0;
    begin(host);
    for (size_t index = 0; index < COUNT(ways); ++index) {
        if (strcmp(ways[index].name, way) == 0) ways[index].run(host, &code);
    }
    if (code.pCode != words || code.codeSize != size) must(VK_ERROR_UNKNOWN, "comparing the caller's structure");
    printf("%s %u\n", way, *result);
}

static void *take_all(void *arguments) {
    Host host;
    open_host(&host);
    for (char **pair = arguments; pair[0] != NULL && pair[1] != NULL; pair += 2) take(&host, pair[0], pair[1]);
    close_host(&host);
    return NULL;
}

int main(int count, char **arguments) {
    int thread_count = count > 1 ? atoi(arguments[1]) : 0;
    if (thread_count < 1 || thread_count > MAX_THREADS) return 2;
    pthread_t threads[MAX_THREADS];
    for (int index = 0; index < thread_count; ++index) pthread_create(&threads[index], NULL, take_all, arguments + 2);
    for (int index = 0; index < thread_count; ++index) pthread_join(threads[index], NULL);
    return 0;
}
