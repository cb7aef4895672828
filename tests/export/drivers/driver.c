// Does the jobs in jobs.txt, with each exported file as a shared library.

#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    FILE *jobs = fopen("jobs.txt", "r");
    int job;
    size_t arguments, entries;
    char file[32], name[64], path[64];

    while (fscanf(jobs, "%d %31s %63s %*s %zu %zu %*d %*d", &job, file, name, &arguments, &entries) == 5) {
        snprintf(path, sizeof path, "./%s.so", file);
        void *library = dlopen(path, RTLD_NOW);
        if (!library) continue;
        void (*function)(const double *, double *) = dlsym(library, name);

        snprintf(path, sizeof path, "%d.in", job);
        FILE *points = fopen(path, "rb");
        snprintf(path, sizeof path, "%d.out", job);
        FILE *values = fopen(path, "wb");

        double point[arguments], out[entries];
        while (fread(point, sizeof point, 1, points) == 1) {
            // An entry that the function leaves unwritten must not pass for right.
            for (size_t entry = 0; entry < entries; entry++) out[entry] = -12345.678;
            function(point, out);
            fwrite(out, sizeof out, 1, values);
        }
        fclose(points);
        fclose(values);
    }
    return 0;
}
