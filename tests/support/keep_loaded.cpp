// Linked into every program of a sanitized build. The Vulkan loader unloads each driver with its instance: what a
// driver keeps in its globals would then look leaked, and its frames in a report would have no names.
extern "C" __attribute__((visibility("default"))) int dlclose(void*) { return 0; }
