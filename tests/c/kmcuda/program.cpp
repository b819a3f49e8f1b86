// A user's program whose arguments are pairs of names: a seeding and a metric.
#include <kmcuda.h>

#include <iostream>

static void cluster(const std::string &init, const std::string &metric) {
    const float samples[4][6] = {{1}, {90}, {2}, {91}};
    float centroids[2][6];
    uint32_t labels[4] = {};
    KMCUDAResult result = kmeans_cuda(kmcuda::init_methods.at(init), nullptr, 0, 0,
                                      kmcuda::metrics.find(metric)->second, 4, 6, 2, 7, 0, -1, 0, 0,
                                      samples[0], centroids[0], labels, nullptr);
    bool apart = labels[0] == labels[2] && labels[1] == labels[3] && labels[0] != labels[1];
    std::cout << kmcuda::statuses.at(result) << (apart ? " apart\n" : " together\n");
}

int main(int count, char **arguments) {
    std::cout << kmcuda::init_methods.size() << ' ' << kmcuda::metrics.size() << ' '
              << kmcuda::statuses.size() << '\n';
    for (int i = 1; i + 1 < count; i += 2) cluster(arguments[i], arguments[i + 1]);
}
