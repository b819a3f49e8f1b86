// A user's program that takes the names of the seeding and the metric as its arguments.
#include <kmcuda.h>

#include <iostream>

int main(int, char **arguments) {
    const float samples[4][6] = {{1}, {90}, {2}, {91}};
    float centroids[2][6];
    uint32_t labels[4] = {};
    KMCUDAResult result = kmeans_cuda(kmcuda::init_methods.at(arguments[1]), nullptr, 0, 0,
                                      kmcuda::metrics.find(arguments[2])->second, 4, 6, 2, 7, 0, -1,
                                      0, 0, samples[0], centroids[0], labels, nullptr);
    bool apart = labels[0] == labels[2] && labels[1] == labels[3] && labels[0] != labels[1];
    std::cout << kmcuda::init_methods.size() << ' ' << kmcuda::metrics.size() << ' '
              << kmcuda::statuses.size() << ' ' << kmcuda::statuses.at(result)
              << (apart ? " apart\n" : " together\n");
}
