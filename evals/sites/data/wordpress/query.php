<?php
$db = new mysqli('localhost', 'root', '', 'wordpress', socket: getenv('HOME') . '/db.sock');
$db->query('set session transaction read only');
echo json_encode($db->execute_query($argv[1], json_decode($argv[2]))->fetch_all(), JSON_THROW_ON_ERROR);
