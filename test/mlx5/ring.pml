/* The protocol of wire/ring.h, device/ring.h and transport/ring_server.cpp, under sequential consistency. The engine
   asserts that it takes each command once, in order and intact, and threads that they collect their own answers. A lost
   command or a deadlock shows as an invalid end state. Each WITHOUT_ macro takes out one step, which must break it. */
#define SLOTS 2
#define THREADS 3
#define ROUNDS 2
#define NONE 255

mtype = {plain, waiting, answered, collected};

byte next, freed, copy_of_freed;
mtype order[SLOTS]; /* one word with `lap` */
byte lap[SLOTS];
byte operand[SLOTS];
byte bounce[SLOTS];

#define LAP(ticket) ((ticket) / SLOTS + 1)

active [THREADS] proctype thread() {
  byte round, ticket, seen;
  for (round : 1 .. ROUNDS) {
    atomic { ticket = next; next++ };
#ifndef WITHOUT_ROOM
    if
    :: ticket - copy_of_freed < SLOTS
    :: else ->
       atomic { ticket - freed < SLOTS -> seen = freed };
       atomic { copy_of_freed = seen; seen = 0 }
    fi;
#endif
    operand[ticket % SLOTS] = ticket;
    if
    :: atomic { order[ticket % SLOTS] = plain; lap[ticket % SLOTS] = LAP(ticket); ticket = 0 }
    :: atomic { order[ticket % SLOTS] = waiting; lap[ticket % SLOTS] = LAP(ticket) };
       order[ticket % SLOTS] == answered;
       assert(bounce[ticket % SLOTS] == ticket);
       atomic { order[ticket % SLOTS] = collected; ticket = 0 }
    fi
  }
}

/* Its steps may come in any order, and it answers in any order. */
active proctype engine() {
  byte taken;
  bit holds[SLOTS], owes[SLOTS];
  byte owed[SLOTS];
  do
  :: atomic {
       lap[taken % SLOTS] == LAP(taken);
       assert(operand[taken % SLOTS] == taken);
       owes[taken % SLOTS] = (order[taken % SLOTS] == waiting);
       owed[taken % SLOTS] = taken;
#ifndef WITHOUT_HOLD
       holds[taken % SLOTS] = owes[taken % SLOTS];
#endif
       taken++
     }
  :: atomic { owes[0] -> bounce[0] = owed[0]; owes[0] = 0 }; order[0] = answered
  :: atomic { owes[1] -> bounce[1] = owed[1]; owes[1] = 0 }; order[1] = answered
  :: atomic {
       freed < taken && (!holds[freed % SLOTS] || order[freed % SLOTS] == collected);
       holds[freed % SLOTS] = 0;
       freed++
     }
  :: freed == THREADS * ROUNDS -> break
  od
}
