# Starts and stops packaged servers under "${RUN[@]}", on a loopback port and in the current folder.
# shellcheck shell=bash

readonly PORT=$((20000 + $$ % 10000))
POSTGRES=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
export PGHOST=127.0.0.1 PGPORT=$PORT PGUSER=bench PGDATABASE=postgres
# PostgreSQL refuses to run as root, so the folder and the library must be open to another user.
AS_USER=()
((EUID)) || AS_USER=(setpriv --reuid=65534 --regid=65534 --clear-groups)
chmod 777 .
cp "$PRELOAD" .

until_port_opens() {
    for _ in {1..300}; do
        (: <"/dev/tcp/127.0.0.1/$PORT") 2>/dev/null && return
        sleep 0.1
    done
    return 1
}

start_postgres() {
    rm -rf data
    "${AS_USER[@]}" "$POSTGRES/initdb" -N -U "$PGUSER" -A trust data >/dev/null
    "${AS_USER[@]}" "${RUN[@]}" "$POSTGRES/postgres" -D data -F -h "$PGHOST" -k '' 2>postgres.log &
    until "$POSTGRES/pg_isready" -q; do kill -0 $! && sleep 0.1; done
    "$POSTGRES/pgbench" -i -q -s 3 2>/dev/null
}

stop_postgres() {
    kill -INT "$(head -n 1 data/postmaster.pid)"
    wait $!
}

start_redis() {
    "${RUN[@]}" redis-server --bind 127.0.0.1 --port "$PORT" --save '' >/dev/null &
    until_port_opens
}

stop_redis() {
    redis-cli -p "$PORT" shutdown nosave
    wait $!
}

start_memcached() {
    rm -f memcached.pid
    "${RUN[@]}" memcached -u nobody -l 127.0.0.1 -p "$PORT" -m 256 -t 4 -P "$PWD/memcached.pid" &
    until_port_opens
}

stop_memcached() {
    kill "$(cat memcached.pid)"
    wait $!
}
