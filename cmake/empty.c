typedef int dwki_nonempty;
