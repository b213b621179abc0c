// Memory, a hash map, and a pool of small numbers.

static void die(const char *why) {
  fprintf(stderr, "ranksim recorder: %s\n", why);
  _exit(1);
}

static void *resize(void *old, size_t count, size_t size) {
  void *memory = realloc(old, count * size + 1);
  if (!memory) die("out of memory");
  return memory;
}

#define ALLOCATE(Type, count) ((Type *)resize(NULL, count, sizeof(Type)))

// A handle is an int in MPICH and a pointer in Open MPI.
typedef struct {
  uintptr_t handle, place;
} Key;

#define KEY(handle) ((Key){(uintptr_t)(handle), 0})

typedef struct Entry {
  Key key;
  intptr_t value;
  struct Entry *next;
} Entry;

typedef struct {
  Entry **buckets;
  size_t size, count;
} Map;

// The link that points at the key's entry, or at the end of its chain.
static Entry **map_link(const Map *map, Key key) {
  uint64_t hash = ((uint64_t)key.handle * 31 + key.place) * 0x9e3779b97f4a7c15u;
  Entry **link = &map->buckets[(hash >> 32) & (map->size - 1)];
  while (*link && ((*link)->key.handle != key.handle || (*link)->key.place != key.place)) link = &(*link)->next;
  return link;
}

static intptr_t map_get(const Map *map, Key key, intptr_t otherwise) {
  Entry *entry = map->count ? *map_link(map, key) : NULL;
  return entry ? entry->value : otherwise;
}

static void map_grow(Map *map) {
  Map old = *map;
  map->size = old.size ? 2 * old.size : 64;
  map->buckets = memset(ALLOCATE(Entry *, map->size), 0, map->size * sizeof(Entry *));
  for (size_t i = 0; i < old.size; i++) {
    for (Entry *entry = old.buckets[i], *next; entry; entry = next) {
      next = entry->next;
      entry->next = NULL;
      *map_link(map, entry->key) = entry;
    }
  }
  free(old.buckets);
}

static void map_set(Map *map, Key key, intptr_t value) {
  if (map->count == map->size) map_grow(map);
  Entry **link = map_link(map, key);
  if (!*link) {
    *link = ALLOCATE(Entry, 1);
    **link = (Entry){.key = key};
    map->count++;
  }
  (*link)->value = value;
}

static intptr_t map_take(Map *map, Key key, intptr_t otherwise) {
  if (!map->count) return otherwise;
  Entry **link = map_link(map, key), *entry = *link;
  if (!entry) return otherwise;
  intptr_t value = entry->value;
  *link = entry->next;
  free(entry);
  map->count--;
  return value;
}

// Numbers are given out again, so that a reader's tables stay small.
typedef struct {
  int next, spare_count, room;
  int *spare;
} Pool;

static int pool_take(Pool *pool) { return pool->spare_count ? pool->spare[--pool->spare_count] : pool->next++; }

static void pool_return(Pool *pool, int number) {
  if (pool->spare_count == pool->room) {
    pool->room = 2 * pool->room + 16;
    pool->spare = resize(pool->spare, pool->room, sizeof(int));
  }
  pool->spare[pool->spare_count++] = number;
}
