/*
 * Everyday data structures, far larger than the cache and only read. Their memory is allocated under
 * `bulk`, and that is where nearly all the waiting is. What is allocated under `decoy` is used in the same
 * loops but stays in the cache. Only the queries are sampled, for as many seconds as the second argument
 * says.
 */
#include "memwatch.h"
#include "scenario.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{

constexpr long ITEMS = 1 << 20;

struct Tally {
    long sum, limit, counts[16];
    uint64_t random;

    long draw(long range)
    {
        random = random * 6364136223846793005u + 1442695040888963407u;
        return (long)(random >> 33) & (range - 1);
    }

    void add(long value)
    {
        counts[value & 15]++;
        sum += value < limit ? value : 0;
    }
};

template <typename Make> APART auto bulk(Make make)
{
    auto made = make();
    keep(&made);
    return made;
}

template <typename Type, typename... Fields> APART std::unique_ptr<Type> decoy(Fields &&...fields)
{
    std::unique_ptr<Type> made(new Type{ std::forward<Fields>(fields)... });
    keep(made.get());
    return made;
}

/* The structure's own header is a decoy too. */
template <typename Make, typename Query> void run(Make make, Query query)
{
    memwatch_pause();
    auto header = decoy<decltype(make())>(bulk(make));
    auto tally = decoy<Tally>();
    tally->limit = ITEMS;
    memwatch_resume();
    for (double end = cpu_seconds() + strtod(scenario_arguments[2], nullptr); cpu_seconds() < end;)
        for (int i = 0; i < 500; i++)
            query(*header, *tally);
    memwatch_pause();
    keep(tally.get());
    _exit(0); /* freeing it all would take as long as the queries */
}

std::vector<long> shuffled(long count)
{
    std::vector<long> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::shuffle(numbers.begin(), numbers.end(), std::mt19937(1));
    return numbers;
}

template <typename Map> Map filled()
{
    Map map;
    for (long key = 0; key < ITEMS; key++)
        map.emplace_hint(map.end(), key, key);
    return map;
}

void hash_map()
{
    run(filled<std::unordered_map<long, long>>,
        [](auto &map, Tally &tally) { tally.add(map.find(tally.draw(ITEMS))->second); });
}

void tree()
{
    run(filled<std::map<long, long>>,
        [](auto &map, Tally &tally) { tally.add(map.find(tally.draw(ITEMS))->second); });
}

void sorted_array()
{
    run(
        [] {
            std::vector<long> numbers(16 * ITEMS);
            std::iota(numbers.begin(), numbers.end(), 0);
            return numbers;
        },
        [](auto &numbers, Tally &tally) {
            tally.add(*std::lower_bound(numbers.begin(), numbers.end(), tally.draw(16 * ITEMS)));
        });
}

void rows()
{
    run([] { return std::vector<std::vector<long>>(ITEMS, std::vector<long>(8, 1)); },
        [](auto &table, Tally &tally) { tally.add(table[tally.draw(ITEMS)][tally.sum & 7]); });
}

void queue()
{
    run([] { return std::deque<long>(16 * ITEMS, 1); },
        [](auto &items, Tally &tally) { tally.add(items[tally.draw(16 * ITEMS) ^ (tally.sum & 1)]); });
}

void strings()
{
    run([] { return std::vector<std::string>(ITEMS, std::string(60, 'x')); },
        [](auto &words, Tally &tally) { tally.add(words[tally.draw(ITEMS)][tally.sum & 31]); });
}

struct Shape {
    virtual ~Shape() = default;
    virtual long area() const = 0;
};

template <long sides> struct Polygon : Shape {
    long lengths[sides] = { 1 };
    long area() const override
    {
        return lengths[0] * sides;
    }
};

void virtual_calls()
{
    run(
        [] {
            std::vector<std::unique_ptr<Shape>> shapes(ITEMS);
            for (long i = 0; i < ITEMS; i++)
                shapes[i].reset(i % 64 ? (Shape *)new Polygon<6> : new Polygon<7>);
            return shapes;
        },
        [](auto &shapes, Tally &tally) { tally.add(shapes[tally.draw(ITEMS)]->area()); });
}

void union_find()
{
    run([] { return shuffled(4 * ITEMS); },
        [](auto &parents, Tally &tally) {
            long at = tally.draw(4 * ITEMS);
            while (at % 4)
                at = parents[at] == at ? 0 : parents[at];
            tally.add(at);
        });
}

struct Link {
    long key;
    Link *next[7];
};

std::vector<Link> links()
{
    std::vector<Link> all(ITEMS);
    std::mt19937 random(1);
    for (Link &link : all) {
        link.key = (long)(random() % ITEMS);
        for (Link *&next : link.next)
            next = &all[random() % ITEMS];
    }
    return all;
}

APART long compare(const Link *link, const Tally *tally)
{
    return link->key - tally->limit;
}

/* Looks two links ahead, as a skip list does. */
void look_ahead()
{
    run(links, [](auto &all, Tally &tally) {
        Link *link = &all[tally.draw(ITEMS)];
        for (long level = tally.sum & 3; level >= 0; level--) {
            __builtin_prefetch(link->next[level]->next[level]);
            tally.add(compare(link, &tally));
            link = link->next[level];
        }
    });
}

void trie()
{
    run(links, [](auto &all, Tally &tally) {
        Link *link = &all[tally.draw(ITEMS)];
        tally.add(link->next[tally.sum & 3]->next[tally.counts[1] & 3]->next[2]->key);
    });
}

void prefetched_probes()
{
    run([] { return std::vector<long>(32 * ITEMS, 1); },
        [](auto &slots, Tally &tally) {
            long places[32];
            for (long &place : places)
                __builtin_prefetch(&slots[place = tally.draw(32 * ITEMS)]);
            for (long place : places)
                tally.add(slots[place]);
        });
}

} // namespace

SCENARIO_MAIN(SCENARIO(hash_map), SCENARIO(tree), SCENARIO(sorted_array), SCENARIO(rows), SCENARIO(queue),
              SCENARIO(strings), SCENARIO(virtual_calls), SCENARIO(union_find), SCENARIO(look_ahead),
              SCENARIO(trie), SCENARIO(prefetched_probes))
