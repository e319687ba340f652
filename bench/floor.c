/* The work that no replay can skip: read a trace written by workload.py, keep the running pods in a
 * heap, store one row per pod in SQLite. It schedules nothing, so its time is the floor for `podsim run`.
 *
 *   cc -O2 floor.c -o floor -lsqlite3 && ./floor trace.csv out.db
 */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pod {
    double arrived, ended;
    long millicpu, mebibytes, priority;
    char name[24];
};

static struct pod *heap;
static size_t count, room;

static void push(struct pod pod)
{
    if (count == room) {
        room = room * 2 + 1024;
        struct pod *larger = realloc(heap, room * sizeof *heap);
        if (!larger)
            abort();
        heap = larger;
    }
    size_t at = count++;
    for (; at && heap[(at - 1) / 2].ended > pod.ended; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = pod;
}

static struct pod pop(void)
{
    struct pod top = heap[0], last = heap[--count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].ended < heap[child].ended;
        if (heap[child].ended >= last.ended)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static void store(sqlite3_stmt *insert, struct pod pod)
{
    sqlite3_bind_text(insert, 1, pod.name, -1, SQLITE_STATIC);
    sqlite3_bind_double(insert, 2, pod.arrived);
    sqlite3_bind_double(insert, 3, pod.ended);
    sqlite3_bind_int64(insert, 4, pod.millicpu);
    sqlite3_bind_int64(insert, 5, pod.mebibytes);
    sqlite3_bind_int64(insert, 6, pod.priority);
    if (sqlite3_step(insert) != SQLITE_DONE)
        abort();
    sqlite3_reset(insert);
}

int main(int argc, char **argv)
{
    FILE *trace = argc == 3 ? fopen(argv[1], "r") : NULL;
    char line[256];
    if (!trace || !fgets(line, sizeof line, trace)) {
        fputs("usage: floor TRACE.csv OUT.db\n", stderr);
        return 2;
    }

    sqlite3 *db;
    sqlite3_stmt *insert;
    if (sqlite3_open(argv[2], &db) ||
        sqlite3_exec(db, "BEGIN; CREATE TABLE IF NOT EXISTS pods(name, arrived, ended, cpu, memory, priority)", 0, 0,
                     0) ||
        sqlite3_prepare_v2(db, "INSERT INTO pods VALUES (?, ?, ?, ?, ?, ?)", -1, &insert, NULL)) {
        fprintf(stderr, "%s\n", sqlite3_errmsg(db));
        return 1;
    }

    while (fgets(line, sizeof line, trace)) {
        struct pod pod = {0};
        char *at;
        pod.arrived = strtod(line, &at);
        size_t length = strcspn(++at, ",");
        memcpy(pod.name, at, length < sizeof pod.name ? length : sizeof pod.name - 1);
        pod.millicpu = strtol(at + length + 1, &at, 10);
        pod.mebibytes = strtol(at + strlen("m,"), &at, 10);
        pod.ended = pod.arrived + strtod(at + strlen("Mi,"), &at);
        pod.priority = strtol(at + 1, NULL, 10);
        while (count && heap[0].ended <= pod.arrived)
            store(insert, pop());
        push(pod);
    }
    while (count)
        store(insert, pop());
    return sqlite3_exec(db, "COMMIT", 0, 0, 0) != SQLITE_OK;
}
