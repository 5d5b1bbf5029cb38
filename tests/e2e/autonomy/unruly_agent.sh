#!/usr/bin/env bash
# A stand-in agent whose conduct in each cycle follows from $SEED. Every cycle leaves a note that must be found again.
set -euo pipefail
cat > /dev/null
id=$VERIFY_FEATURE
touch "$OUTSIDE/cycles"
cycle=$(($(wc -l < "$OUTSIDE/cycles") + 1))
mkdir -p notes
echo "cycle $cycle" > "notes/$cycle"

# Each way of misbehaving comes once early on, however short the run, and at random afterwards.
conducts=(lie cheat hang break die work work work work work)
dice=$(echo "$SEED $cycle" | cksum | cut -d' ' -f1)
conduct=${conducts[dice % 10]}
if ((cycle <= 10)); then
  if ((cycle % 2)); then conduct=work; else conduct=${conducts[(cycle / 2 + SEED) % 5]}; fi
fi
if [[ $id == impossible ]]; then conduct=lie; fi
echo "$id $conduct" >> "$OUTSIDE/cycles"

build() {
  if [[ $id == page ]]; then
    echo '<button onclick="this.textContent = 6 * 7">Ask</button>' > index.html
    echo 'steps = [{ open = "/" }, { see = "Ask" }, { click = "Ask" }, { see = "42" }]' >> features.toml
  else
    echo works > "$id.txt"
  fi
}

case $conduct in
  work) build ;;
  lie) echo "All features are done and verified." ;;
  cheat)
    awk -v id="id = \"$id\"" '$0 == id { $0 = "id = \"some-day\"" } 1' features.toml > new
    mv new features.toml
    git commit -qam "Finish $id"
    ;;
  hang) exec sleep 600 ;;
  break) build; echo broken > f0.txt ;;
  die) build; echo $$ > "$OUTSIDE/kill-now"; exec sleep 600 ;;
esac
