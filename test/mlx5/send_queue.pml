/* The protocol of wire/mlx5_queue.h and device/card_steps.h, under sequential consistency. A poster stands for a batch.
   The card asserts that it reads each request once, in order and intact. Posters assert that they collect their own
   results and that quiet covers their puts. A deadlock shows as an invalid end state.
   Each WITHOUT_ macro takes out one step, which must break it. */
#define DEPTH 2
#define POSTERS 2
#define ROUNDS 2

byte reserved, rung, finished, entries; /* the last two are one word */
byte blocks[DEPTH];                     /* 1 + the index of what is written there */
byte last_of_batch[DEPTH];
byte slots[DEPTH];
bit held[DEPTH];
byte record, doorbell;
byte entry_lap[DEPTH]; /* 0 if never written, else 1 + the lap's parity */
byte entry_end[DEPTH];
byte done; /* by the card */
bit marked;
byte batches; /* one word with `marked` */

#define ENTRY_IS_NEW(n) (entry_lap[(n) % DEPTH] == 1 + (n) / DEPTH % 2)

inline await(upto) {
  do
  :: atomic { seen_finished = finished; seen_entries = entries };
     if
     :: seen_finished >= upto -> break
     :: else ->
        /* A thread that finds no entry looks again, which changes nothing until one of these does. */
        if
        :: atomic { ENTRY_IS_NEW(seen_entries) -> seen_finished = entry_end[seen_entries % DEPTH] };
           atomic {
             if
             :: entries == seen_entries -> finished = seen_finished; entries++
             :: else
             fi
           }
        :: entries != seen_entries
        fi
     fi
  od;
  atomic { seen_finished = 0; seen_entries = 0 }
}

active [POSTERS] proctype poster() {
  byte round, size, first, end, seen_finished, seen_entries, own_puts, seen_batches;
  bit fetches;
  for (round : 1 .. ROUNDS) {
    atomic {
      if
      :: size = 1; fetches = 1
      :: size = 1; fetches = 0
      :: size = 2; fetches = 0
      fi;
      first = reserved; reserved = reserved + size; end = reserved
    }
#ifndef WITHOUT_ROOM
    await(end - DEPTH);
#endif
    if
    :: fetches ->
#ifndef WITHOUT_HOLD
       held[first % DEPTH] == 0;
#endif
       held[first % DEPTH] = 1
    :: else
    fi;
    atomic { blocks[first % DEPTH] = first + 1; last_of_batch[first % DEPTH] = 0 };
    atomic { blocks[(end - 1) % DEPTH] = end; last_of_batch[(end - 1) % DEPTH] = 1 + fetches };
#ifndef WITHOUT_TURN
    rung == first;
#endif
    record = end;
    doorbell = end;
    rung = end;
    if
    :: fetches ->
       await(end);
       assert(slots[first % DEPTH] == end);
       held[first % DEPTH] = 0
    :: else ->
       own_puts = end;
       atomic { batches++; fetches = marked };
       if
       :: !fetches -> marked = 1
       :: else
       fi
    fi
  }

  /* Quiet. */
  atomic { fetches = marked; seen_batches = batches };
  if
  :: fetches ->
     end = reserved;
     await(end);
     atomic {
       if
#ifndef WITHOUT_COUNT
       :: batches != seen_batches
#endif
       :: else -> marked = 0
       fi
     }
  :: else
  fi;
  assert(done >= own_puts)
}

active proctype card() {
  byte written;
end_idle:
  do
  :: atomic {
       doorbell > done;
       assert(record >= doorbell && record - done <= DEPTH && blocks[done % DEPTH] == done + 1);
       if
       :: last_of_batch[done % DEPTH] == 2 -> slots[done % DEPTH] = done + 1
       :: else
       fi;
       done++
     };
     atomic {
       if
       :: last_of_batch[(done - 1) % DEPTH] != 0 ->
          assert(written - entries < DEPTH);
          entry_end[written % DEPTH] = done;
          entry_lap[written % DEPTH] = 1 + written / DEPTH % 2;
          written++
       :: else
       fi
     }
  od
}
